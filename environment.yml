# The real writers that the tests run. Older and newer libraries: testing/environments/.
name: chunkwatch
channels:
  - conda-forge
dependencies:
  - python=3.13
  - hdf5=1.14
  - h5py
  - hdf5plugin
  - netcdf4
  - h5netcdf
  - zarr>=3
  - fsspec
  - xarray
  - dask-core
  - distributed
  - tensorstore
  - pytables
  - pynwb
  - anndata
