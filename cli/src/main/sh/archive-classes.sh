#!/usr/bin/env bash
# Usage: archive-classes.sh DIST
# Archives the classes that commands load, which is much of the time that a short one takes. Java
# ignores an archive that does not fit it or the jars, so a failure here costs only that time.
set -uo pipefail
dist=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset CHUNKWATCH_CONFIG
listing="-XX:TieredStopAtLevel=1 -XX:DumpLoadedClassList=$work/loaded"
servers='^kafka/\|scala/\|kotlin/\|javalin/\|jetty/\|jakarta/\|rocksdb/\|jackson/\|micrometer/\|prometheus/\|yammer/'
servers+='\|log4j/\|caffeine/\|apache/kafka/[^c]\|kafka/co[^m]\|kafka/clients/\(admin\|consumer\)'

# Usage: dump NAME COMMAND LEFT_OUT [ARGUMENT]
dump() {
  grep -v -e "$3" -e ' source: ' "$work/loaded" | sed 's/ id: [0-9]*$//' | awk '!seen[$0]++' >"$work/classes"
  CHUNKWATCH_JAVA_OPTS="-Xshare:dump -XX:SharedClassListFile=$work/classes -XX:SharedArchiveFile=$work/$1" \
    "$dist/bin/chunkwatch" "$2" "${@:4}" &>/dev/null &&
    mv "$work/$1" "$dist/lib/$1.new" && mv -f "$dist/lib/$1.new" "$dist/lib/$1.jsa"
}

# Our own classes stay out of this one, so that it holds until a library changes.
archive_stack() {
  rm -f "$dist"/lib/{stack,agent}.jsa
  coproc stack {
    CHUNKWATCH_DATA=$work/data CHUNKWATCH_JAVA_OPTS=$listing exec "$dist/bin/chunkwatch" up 2>/dev/null
  }
  local pid=$!
  read -rt 120 _ <&"${stack[0]}"
  kill "$pid" 2>/dev/null
  wait "$pid"
  dump stack up dev/chunkwatch
  # An archive counts as resident whether it is used or not, so the agent's leaves out the servers.
  dump agent agent "dev/chunkwatch\\|$servers"
}

archive_verify() {
  local sample=$work/sample
  for codec in blosc gzip zstd; do
    mkdir -p "$sample/$codec/c"
    echo "a chunk that does not decode" >"$sample/$codec/c/0"
    cat >"$sample/$codec/zarr.json" <<JSON
{"zarr_format": 3, "node_type": "array", "shape": [8], "data_type": "int32", "fill_value": 0,
 "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [4]}},
 "chunk_key_encoding": "default", "codecs": ["bytes", "$codec"]}
JSON
  done
  cp "$dist"/libexec/samples/* "$sample"
  printf '\211HDF\r\n\032\n%0100d' 0 >"$sample/file"
  rm -f "$dist"/lib/{verify,s3}.jsa
  CHUNKWATCH_JAVA_OPTS=$listing "$dist/bin/chunkwatch" verify --json "$sample" &>/dev/null
  dump verify verify '^$'
  # The request is signed but never sent, since the proxy's address is malformed.
  mv "$work/loaded" "$work/local"
  AWS_ACCESS_KEY_ID=none AWS_SECRET_ACCESS_KEY=none AWS_PROFILE=default AWS_EC2_METADATA_DISABLED=true \
    AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null AWS_ENDPOINT_URL_S3=http://127.0.0.2 \
    http_proxy=% no_proxy="" CHUNKWATCH_JAVA_OPTS=$listing "$dist/bin/chunkwatch" verify s3://none/a &>/dev/null
  cat "$work/local" >>"$work/loaded"
  dump s3 verify '^$' s3://none/a
}

[[ $dist/lib/agent.jsa -nt $dist/lib/libraries ]] || archive_stack
archive_verify
exit 0
