#!/usr/bin/env bash
# Usage: share-classes.sh DIST
# Archives the library classes that a stack loads, which halves the start of every command. Our own
# classes stay out, so that the archive holds until a library changes. Without it all still works.
set -uo pipefail
dist=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

coproc stack {
  exec env -u CHUNKWATCH_CONFIG CHUNKWATCH_DATA="$work/data" \
    CHUNKWATCH_JAVA_OPTS="-XX:TieredStopAtLevel=1 -XX:DumpLoadedClassList=$work/loaded" \
    "$dist/bin/chunkwatch" up 2>/dev/null
}
pid=$!
read -rt 120 _ <&"${stack[0]}"
kill "$pid" 2>/dev/null
wait "$pid"

grep -v dev/chunkwatch "$work/loaded" | grep -v ' source: ' | sed 's/ id: [0-9]*$//' >"$work/classes"
CHUNKWATCH_JAVA_OPTS="-Xshare:dump -XX:SharedClassListFile=$work/classes -XX:SharedArchiveFile=$work/archive" \
  "$dist/bin/chunkwatch" up >/dev/null 2>&1 &&
  cp "$work/archive" "$dist/lib/classes.new" && mv -f "$dist/lib/classes.new" "$dist/lib/classes.jsa"
exit 0
