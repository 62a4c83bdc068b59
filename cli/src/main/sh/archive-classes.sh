#!/usr/bin/env bash
# Usage: archive-classes.sh DIST
# Archives the classes that commands load, which is much of the time that a short one takes. Java
# ignores an archive that does not fit it or the jars, so a failure here costs only that time.
set -uo pipefail
dist=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset "${!CHUNKWATCH_@}"
listing="-XX:TieredStopAtLevel=1 -XX:DumpLoadedClassList=$work/loaded"
left_out=(
  -e ' source: '
  # To archive these, Java would link picocli's main class, which is too old to be archived linked.
  -e '^@lambda-proxy dev/chunkwatch/cli/Main '
  # This jar is sealed. Reached by another path, as through a bind mount or hard links, its other
  # classes would be refused beside the archived ones. Ours that use it would bring some along.
  -e org/tukaani/ -e codec/StreamCodecs -e codec/LzmaCodec
)

# Usage: dump NAME COMMAND [ARGUMENT]
dump() {
  grep -v "${left_out[@]}" "$work/loaded" | sed 's/ id: [0-9]*$//' | awk '!seen[$0]++' >"$work/classes"
  CHUNKWATCH_JAVA_OPTS="-Xshare:dump -XX:SharedClassListFile=$work/classes -XX:SharedArchiveFile=$work/$1" \
    "$dist/bin/chunkwatch" "$2" "${@:3}" &>/dev/null &&
    mv "$work/$1" "$dist/lib/$1.new" && mv -f "$dist/lib/$1.new" "$dist/lib/$1.jsa"
}

# Notes the classes that the stack, an agent and a command load for a gated job.
learn_stack() {
  local -x CHUNKWATCH_DATA=$work/data CHUNKWATCH_SPOOL=$work/spool
  coproc stack { CHUNKWATCH_JAVA_OPTS=$listing.stack exec "$dist/bin/chunkwatch" up 2>/dev/null; }
  local pid=$!
  if read -rt 120 _ <&"${stack[0]}"; then
    mkdir "$work/job"
    CHUNKWATCH_JAVA_OPTS=$listing.agent.%p \
      "$dist/bin/chunkwatch" run --gate --timeout 1m --job sample -- cp "$dist"/libexec/samples/* "$work/job"
    CHUNKWATCH_JAVA_OPTS=$listing.status "$dist/bin/chunkwatch" status --job sample
    "$dist/bin/chunkwatch" down
  fi &>/dev/null
  kill "$pid" 2>/dev/null
  wait "$pid"
  # An archive counts as resident whether it is used or not, so the agent has a small one of its own.
  cat "$work"/loaded.agent.* >"$dist/lib/agent.classes"
  cat "$work"/loaded.* >"$dist/lib/stack.classes"
} 2>/dev/null

# Usage: archive_from_notes NAME COMMAND. It does nothing unless a jar or the notes have changed.
archive_from_notes() {
  local archive=$dist/lib/$1.jsa
  [[ -e $archive && -z $(find "$dist/lib" -newer "$archive" '(' -name '*.jar' -o -name '*.classes' ')') ]] && return
  rm -f "$archive"
  cp "$dist/lib/$1.classes" "$work/loaded" && dump "$1" "$2"
}

# Usage: learn ARGUMENT... Adds the classes that verify loads to those known.
learn() {
  mv "$work/loaded" "$work/known"
  CHUNKWATCH_JAVA_OPTS=$listing "$dist/bin/chunkwatch" verify "$@" &>/dev/null
  cat "$work/known" >>"$work/loaded"
}

archive_verify() {
  local sample=$work/sample
  for codec in blosc gzip; do
    mkdir -p "$sample/$codec/c"
    echo "a chunk that does not decode" >"$sample/$codec/c/0"
    cat >"$sample/$codec/zarr.json" <<JSON
{"zarr_format": 3, "node_type": "array", "shape": [8], "data_type": "int32", "fill_value": 0,
 "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [4]}},
 "chunk_key_encoding": "default", "codecs": ["bytes", "$codec"]}
JSON
  done
  cp -r "$dist"/libexec/{samples/*,sample.zarr} "$sample"
  printf '\211HDF\r\n\032\n%0100d' 0 >"$sample/file"
  rm -f "$dist"/lib/{verify,s3}.jsa
  : >"$work/loaded"
  learn --json "$sample"
  learn --all "$sample"
  dump verify verify

  # shellcheck source=cli/src/main/sh/find-java.sh
  source "$dist/libexec/find-java.sh"
  find_java java || return
  coproc bucket { exec "$found_java" -cp "$dist/lib/*" dev.chunkwatch.cli.verify.SampleBucket "$sample" 2>/dev/null; }
  local port
  read -rt 60 port <&"${bucket[0]}" || return
  AWS_ACCESS_KEY_ID=none AWS_SECRET_ACCESS_KEY=none AWS_PROFILE=default AWS_EC2_METADATA_DISABLED=true \
    AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null AWS_ENDPOINT_URL_S3=http://127.0.0.1:$port \
    learn --json s3://bucket/sample
  dump s3 verify s3://bucket/sample
}

[[ -s $dist/lib/agent.classes && $dist/lib/agent.classes -nt $dist/lib/libraries ]] || learn_stack
archive_from_notes stack up
archive_from_notes agent agent
archive_verify
exit 0
