#!/usr/bin/env bash
# Builds the capture library and run into OUT, given the folder of the generated journal_format.h.
# Usage: build.sh GENERATED OUT. CC and CFLAGS are honoured.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
generated=$1 out=$2 c=$here/src/main/c python=$here/src/main/python
read -ra compiler <<<"${CC:-gcc}"
read -ra extra <<<"${CFLAGS:-}"

if ! command -v "${compiler[0]}" >/dev/null; then
  echo "chunkwatch: the capture library needs a C compiler, and there is no ${compiler[0]}; install gcc or set CC" >&2
  exit 1
fi

mkdir -p "$out"
stamp=$out.inputs
inputs=$({ echo "${compiler[*]} ${extra[*]:-}" && cat "$0" "$generated"/*.h "$c"/*/* "$python"/*.py; } | cksum)
[[ -e $out/chunkwatch-run && -e $out/libchunkwatch.so && -e $stamp && $(<"$stamp") == "$inputs" ]] && exit
rm -f "$stamp"

# Each file appears by a rename, since a job may be running the old one.
build() {
  local name=$1
  shift
  "${compiler[@]}" -std=gnu11 -O2 -g -Wall -Wextra -Werror -D_GNU_SOURCE -U_FORTIFY_SOURCE -fvisibility=hidden \
    -I"$c" -I"$generated" ${extra[@]+"${extra[@]}"} -o "$out/$name.new" "$@"
  mv -f "$out/$name.new" "$out/$name"
}

# Bound at once, as a signal handler's small stack has no room for the loader's lazy binding.
# The guard's stack unwinder is linked in, so that a job need not have libgcc_s.
# libdl and libpthread are parts of libc, and before glibc 2.34 files of their own.
build libchunkwatch.so -shared -fPIC "$c"/{common,capture,hooks}/*.c \
  -static-libgcc -Wl,-z,now,-z,defs,-z,nodelete,--as-needed -ldl -pthread &
library=$!
build chunkwatch-run "$c"/{common,run}/*.c
build chunkwatch-recorder "$c"/recorder/*.c "$c"/common/{crc32c,identity,text}.c
build signal-witness "$c"/witness/*.c
wait "$library"
mkdir -p "$out/python"
cp "$python"/*.py "$out/python"
echo "$inputs" >"$stamp"
