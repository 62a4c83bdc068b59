#!/usr/bin/env bash
# Builds the capture library, run and their helpers into OUT, given the folder of the generated journal_format.h.
# Usage: build.sh GENERATED OUT. CC and CFLAGS are honoured.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
generated=$1 out=$2 c=$here/src/main/c python=$here/src/main/python/chunkwatch_hook sh=$here/src/main/sh
read -ra compiler <<<"${CC:-gcc}"
read -ra extra <<<"${CFLAGS:-}"

if ! command -v "${compiler[0]}" >/dev/null; then
  echo "chunkwatch: the capture library needs a C compiler, and there is no ${compiler[0]}; install gcc or set CC" >&2
  exit 1
fi

mkdir -p "$out"/{portable,python/chunkwatch_hook}
stamp=$out.inputs
inputs=$({ echo "${compiler[*]} ${extra[*]:-}" && cat "$0" "$generated"/*.h "$c"/*/* "$python"/*.py "$sh"/*; } | cksum)
[[ -e $out/chunkwatch-run && -e $out/libchunkwatch.so && -e $stamp && $(<"$stamp") == "$inputs" ]] && exit
rm -f "$stamp"

compile() {
  "${compiler[@]}" -std=gnu11 -O2 -g -Wall -Wextra -Werror -D_GNU_SOURCE -U_FORTIFY_SOURCE -fvisibility=hidden \
    -I"$c" -I"$generated" ${extra[@]+"${extra[@]}"} "$@"
}

# Builds under a temporary name and renames, since a job may be running the old file.
build() {
  local name=$1
  shift
  compile -o "$out/$name.new" "$@"
  mv -f "$out/$name.new" "$out/$name"
}

# Builds an empty stand-in for a system library. Linking with it leaves these functions without a symbol version.
stub() {
  local name=$1
  shift
  printf 'void %s(void) {}\n' "$@" | "${compiler[@]}" -x c -shared -fPIC -Wl,-soname,"$name" -o "$work/$name" -
}

build_libraries() {
  # Symbols are bound at load time, as a signal handler's small stack has no room for the loader's lazy binding.
  # The guard's stack unwinder is linked in, so that a job need not have libgcc_s.
  local library=(-shared -fPIC "$work/capture.o" -static-libgcc "-Wl,-z,now,-z,defs,-z,nodelete,--as-needed")
  compile -r -nostdlib -fPIC -o "$work/capture.o" \
    "$c"/{common,formats,coverage,rollback,loader,core,python,zarr,posix,hdf5,guard,mpi,launch,hooks}/*.c
  # libdl and libpthread are part of libc since glibc 2.34, and separate files in older versions. The library
  # must load with either, since a job's programs may bring their own glibc, as in a container or from Nix.
  stub libdl.so.2 dladdr dladdr1 dlerror dlopen dlsym dlvsym
  stub libpthread.so.0 pthread_once pthread_sigmask __pthread_key_create pthread_key_create \
    pthread_getspecific pthread_setspecific pthread_create pthread_detach
  build portable/libchunkwatch.so "${library[@]}" "$c"/portable/*.c "$work"/{libdl.so.2,libpthread.so.0}
  cp "$out/portable/libchunkwatch.so" "$work"
  mv -f "$work/libchunkwatch.so" "$out"
}

work=$(mktemp -d "$out.XXXXXX")
trap 'rm -rf "$work"' EXIT
build_libraries &
libraries=$!
build chunkwatch-run "$c"/{common,formats,coverage,rollback,backstop,run}/*.c
build chunkwatch-recorder "$c"/recorder/*.c "$c"/common/{container,crc32c,environment,identity,string_list,text}.c
build libchunkwatch-jvm.so -shared -fPIC "$c"/jvm/*.c "$c"/run/task_limits.c "$c"/common/text.c -ldl
build signal-witness "$c"/signal_listener/*.c
wait "$libraries"
cp "$python"/*.py "$out/python/chunkwatch_hook"
cp "$sh/container.sh" "$out/portable"
echo "$inputs" >"$stamp"
