# The oldest libraries that Chunkwatch supports.
name: chunkwatch-old
channels:
  - conda-forge
dependencies:
  - python=3.9
  - hdf5=1.10
  - h5py
  - numpy<2
  - zarr=2
  - fsspec
  - netcdf4
  - pandas<2
  - pytables
  - pynwb
