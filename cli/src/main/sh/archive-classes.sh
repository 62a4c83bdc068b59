#!/usr/bin/env bash
# Usage: archive-classes.sh DIST
# Saves the classes that `verify` loads, which takes a third off its start. Java ignores an archive
# that does not fit it or the jars, so a failure here costs only that time.
set -euo pipefail
dist=$1
sample=$(mktemp -d)
trap 'rm -rf "$sample"' EXIT

printf '\211HDF\r\n\032\n%0100d' 0 >"$sample/file"
for codec in blosc gzip zstd; do
  mkdir -p "$sample/$codec/c"
  echo "a chunk that does not decode" >"$sample/$codec/c/0"
  cat >"$sample/$codec/zarr.json" <<JSON
{"zarr_format": 3, "node_type": "array", "shape": [8], "data_type": "int32", "fill_value": 0,
 "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [4]}},
 "chunk_key_encoding": "default", "codecs": ["bytes", "$codec"]}
JSON
done

rm -f "$dist/verify.jsa"
JDK_JAVA_OPTIONS="-XX:ArchiveClassesAtExit=\"$dist/verify.jsa.new\"" \
  "$dist/bin/chunkwatch" verify --json "$sample" &>/dev/null || true
[[ ! -s $dist/verify.jsa.new ]] || mv -f "$dist/verify.jsa.new" "$dist/verify.jsa"
