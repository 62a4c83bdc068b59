package dev.chunkwatch.formats.check;

/** What a target is, told by its content. */
public enum Format {
  HDF5,
  NETCDF3,
  NETCDF4,
  ZARR2,
  ZARR3,
  UNKNOWN
}
