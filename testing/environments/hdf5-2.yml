# HDF5 2, with its new layout and datatype versions.
name: chunkwatch-hdf5-2
channels:
  - conda-forge
dependencies:
  - python=3.13
  - hdf5>=2,<3
  - h5py
  - netcdf4
  - pandas
  - pytables
  - pynwb
