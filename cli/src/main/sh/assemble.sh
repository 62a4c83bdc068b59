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
for file in "$(dirname "$0")"/../samples/*.{nc,h5}; do
  place "$file" "$dist/libexec/samples/${file##*/}"
done
for file in "$(dirname "$0")"/../samples/store.zarr/*; do
  place "$file" "$dist/libexec/sample.zarr/${file##*/}"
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

# Usage: unpack_codec JAR_PREFIX FOLDER_IN_JAR TO. Left in its jar, each verify would unpack it anew.
unpack_codec() {
  (cd "$work" && "$found_java" xf "$dist/lib/libraries/$1"*.jar "$2")
  place "$work/$2"/*.so "$dist/lib/codecs/$3"
}

# shellcheck source=cli/src/main/sh/find-java.sh
source "$dist/libexec/find-java.sh"
find_java jar
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unpack_codec zstd-jni linux/amd64 x86_64/libzstd-jni.so
unpack_codec zstd-jni linux/aarch64 aarch64/libzstd-jni.so
unpack_codec jlibdeflate native/linux-x86_64 x86_64/libjlibdeflate.so
unpack_codec jlibdeflate native/linux-aarch64 aarch64/libjlibdeflate.so

"$(dirname "$0")/archive-classes.sh" "$dist"
touch "$dist/built"
