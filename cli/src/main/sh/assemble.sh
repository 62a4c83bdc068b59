#!/usr/bin/env bash
# Usage: assemble.sh DIST LIBEXEC JAR CLASSPATH_FILE
# Lays out the tree that ./chunkwatch runs. Files are replaced by renaming, because a running job
# has the capture library mapped and a running stack has its jars open.
set -euo pipefail
dist=$1 libexec=$2 jar=$3 classpath=$4

place() {
  cmp -s "$1" "$2" && return
  mkdir -p "${2%/*}"
  cp "$1" "$2.new"
  mv -f "$2.new" "$2"
}

place "$(dirname "$0")/chunkwatch" "$dist/bin/chunkwatch"
place "$(dirname "$0")/find-java.sh" "$dist/libexec/find-java.sh"
for file in "$(dirname "$0")"/../samples/*.nc; do
  place "$file" "$dist/libexec/samples/${file##*/}"
done

if [[ -d $libexec ]]; then
  while IFS= read -r -d '' file; do
    place "$file" "$dist/libexec/${file#"$libexec"/}"
  done < <(find "$libexec" -type f -print0)
fi

declare -A wanted
IFS=: read -ra jars <<<"$jar:$(<"$classpath")"
for file in "${jars[@]}"; do
  name=${file##*/}
  case $file in
    */software/amazon/* | */org/reactivestreams/*) name=s3/$name ;;
    *) [[ $name == chunkwatch-* ]] || name=libraries/$name ;;
  esac
  wanted[$dist/lib/$name]=1
  place "$file" "$dist/lib/$name"
done
for file in "$dist"/lib/{,libraries/,s3/}*.jar; do
  [[ -n ${wanted[$file]:-} ]] || rm "$file"
done

"$(dirname "$0")/archive-classes.sh" "$dist"
touch "$dist/built"
