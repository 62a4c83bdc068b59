package dev.chunkwatch.testing;

import java.nio.file.Path;

/** A Python with real writer libraries. Each has h5py, netCDF4, pandas, PyTables and pynwb. */
public enum Python {
  /** HDF5 1.14, zarr-python 3, xarray, dask, tensorstore and anndata. */
  CURRENT("environment.yml"),
  /** HDF5 1.10 and zarr-python 2. */
  OLD("testing/environments/old.yml"),
  /** HDF5 2. */
  HDF5_2("testing/environments/hdf5-2.yml");

  @SuppressWarnings("ImmutableEnumChecker") // It is a record of one string.
  private final CondaEnvironment environment;

  Python(String definition) {
    environment = new CondaEnvironment(definition);
  }

  /** The interpreter, given these arguments. */
  public Command command(Object... arguments) {
    return Command.of(executable()).with(arguments);
  }

  public Path executable() {
    return program("python");
  }

  /** A program of this environment, such as {@code h5dump}. */
  public Path program(String name) {
    return environment.program(name);
  }
}
