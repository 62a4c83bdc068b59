# Confluent's own client, to read what we write and write what we read.
name: chunkwatch-confluent
channels:
  - conda-forge
dependencies:
  - python=3.13
  - python-confluent-kafka
  - fastavro
  - httpx
  - authlib
  - cachetools
  - attrs
