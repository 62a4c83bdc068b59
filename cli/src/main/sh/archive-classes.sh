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

# Usage: learn ARGUMENT... Adds the classes that verify loads to those known.
learn() {
  mv "$work/loaded" "$work/known"
  CHUNKWATCH_JAVA_OPTS=$listing "$dist/bin/chunkwatch" verify "$@" &>/dev/null
  cat "$work/known" >>"$work/loaded"
}

archive_verify() {
  # To archive these, Java would link picocli's main class, which is too old to be archived linked.
  local parser_lambdas='^@lambda-proxy dev/chunkwatch/cli/Main '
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
  : >"$work/loaded"
  learn --json "$sample"
  learn --all "$sample"
  dump verify verify "$parser_lambdas"

  # shellcheck source=cli/src/main/sh/find-java.sh
  source "$dist/libexec/find-java.sh"
  find_java java || return
  coproc bucket { exec "$found_java" -cp "$dist/lib/*" dev.chunkwatch.cli.verify.SampleBucket "$sample" 2>/dev/null; }
  local port
  read -rt 60 port <&"${bucket[0]}" || return
  AWS_ACCESS_KEY_ID=none AWS_SECRET_ACCESS_KEY=none AWS_PROFILE=default AWS_EC2_METADATA_DISABLED=true \
    AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null AWS_ENDPOINT_URL_S3=http://127.0.0.1:$port \
    learn --json s3://bucket/sample
  dump s3 verify "$parser_lambdas" s3://bucket/sample
}

[[ $dist/lib/agent.jsa -nt $dist/lib/libraries ]] || archive_stack
archive_verify
exit 0
