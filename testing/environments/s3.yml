# A real S3 server, which the tests run on loopback.
name: chunkwatch-s3
channels:
  - conda-forge
dependencies:
  - minio-server
