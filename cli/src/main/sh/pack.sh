#!/usr/bin/env bash
# Usage: pack.sh DIST VERSION JDK
# Makes, beside DIST, the whole archive and the small one for compute nodes.
set -euo pipefail
dist=$1 version=$2 jdk=$3
root=$(cd "$(dirname "$0")/../../../.." && pwd)
work=$(mktemp -d "$dist.XXXXXX")
trap 'rm -rf "$work"' EXIT

# The broker, the monitor and the console, and what only they need.
servers=(
  'kafka_*' 'kafka-'{coordinator,group,metadata,raft,server,share,storage,streams,tools,transaction}'*'
  'rocksdb*' 'scala*' 'log4j*' 'caffeine*' 'snakeyaml*' 'jackson-dataformat-yaml*' 'argparse4j*' 'jopt*'
  'commons-'{beanutils,collections,digester,logging,validator}'*' 'hash4j*' 'metrics-core*' 'pcollections*'
  're2j*' 'javalin*' 'jetty*' 'jakarta*' 'kotlin*'
)

# Kafka's TLS, SASL and Kerberos, and the roles' HTTP, are loaded by name, where jdeps does not look.
modules=java.base,java.desktop,java.logging,java.management,java.naming,java.net.http,java.security.jgss
modules+=,java.security.sasl,java.sql,jdk.crypto.ec,jdk.httpserver,jdk.management,jdk.net,jdk.security.auth,jdk.unsupported

# Usage: lay_out NAME. An archive of classes holds for one path and one JVM, so none is packed.
lay_out() {
  mkdir "$work/$1"
  cp -r "$dist"/{bin,lib,libexec} "$root"/{LICENSE,README.md,deploy,docs} "$work/$1"
  rm -f "$work/$1"/lib/*.{jsa,classes}
}

# Most of it is jars, which do not shrink.
pack() {
  chmod -R a+rX,go-w "$work/$1"
  tar --create --owner=0 --group=0 --numeric-owner --directory "$work" "$1" | gzip -1 >"$work/archive"
  mv -f "$work/archive" "${dist%/*}/$1.tar.gz"
}

lay_out "chunkwatch-$version"
cp "$(dirname "$0")/archive-classes.sh" "$work/chunkwatch-$version/libexec"
pack "chunkwatch-$version"

node=chunkwatch-node-$version
lay_out "$node"
for jars in "${servers[@]}"; do
  find "$work/$node/lib/libraries" -name "$jars" -delete
done
"$jdk/bin/jlink" --add-modules "$modules" --strip-java-debug-attributes --no-header-files --no-man-pages \
  --output "$work/$node/runtime"
"$work/$node/runtime/bin/java" -Xshare:dump >/dev/null
pack "$node"
