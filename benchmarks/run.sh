#!/usr/bin/env bash
# Usage: benchmarks/run.sh [NAME...]
# Runs all benchmarks, or those that are named. docs/performance.md explains them.
# SIZES takes properties for those in Java, as in SIZES="-Dwaves=10 -Dwarmup=60".
# The machine must be idle, and python3 must be that of environment.yml.
set -euo pipefail
cd "$(dirname "$0")/.."
[[ $# -gt 0 ]] || set -- capture calls pwrite h5py_loop guard gate idle node log_bytes drain drain-single latency scale store split replay query rewrites listings small_files verify gaps buckets
read -ra sizes <<<"${SIZES:-}"
unset "${!CHUNKWATCH_@}"
./chunkwatch --version
dist=$PWD/cli/target/dist
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Usage: in_java NAME
in_java() {
  rm -rf "$work/cluster" && mkdir "$work/cluster"
  java -cp "$PWD/benchmarks/target/classes:$dist/lib/*:$dist/lib/libraries/*" -XX:+UseSerialGC -Xmx2g \
    -Dorg.slf4j.simpleLogger.defaultLogLevel=error "${sizes[@]}" \
    dev.chunkwatch.benchmarks.BenchmarkMain "$dist/bin/chunkwatch" "$work/cluster" "$1"
}

for name; do
  if [[ -e benchmarks/$name.py ]]; then
    python3 "benchmarks/$name.py"
  else
    in_java "$name"
  fi
done
