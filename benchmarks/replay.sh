#!/usr/bin/env bash
# Usage: benchmarks/replay.sh [EVENTS [PARTITIONS]]
# Times `chunkwatch replay` of one job, as a whole process, in a log that a real monitor has indexed.
set -euo pipefail
cd "$(dirname "$0")/.."
events=${1:-10000000} partitions=${2:-12}
runs=5

work=$(mktemp -d)
export CHUNKWATCH_DATA=$work/data CHUNKWATCH_SPOOL=$work/spool
unset CHUNKWATCH_KAFKA_CONFIG CHUNKWATCH_CONFIG
./chunkwatch --version
coproc stack { exec ./chunkwatch up --kafka-port 0 --http-port 0 --set "topics.partitions=$partitions"; }
pid=$!
trap 'kill "$pid"; wait "$pid" || true; rm -rf "$work"' EXIT
read -r -u "${stack[0]}" _

lib=cli/target/dist/lib
java -cp "$lib/*:$lib/libraries/*" -Dorg.slf4j.simpleLogger.defaultLogLevel=error \
  benchmarks/ReplayLoad.java "$CHUNKWATCH_DATA/client.properties" "$events"

# The long job ends the log in every partition, so the monitor is done once that has settled.
until ./chunkwatch status --job long >/dev/null 2>&1 || [[ $? != 2 ]]; do sleep 5; done
./chunkwatch status --job long --wait --timeout 30m >/dev/null || [[ $? == 1 ]]

for job in short long; do
  ./chunkwatch alerts --job "$job" --json | sort >"$work/live"
  millis=()
  for _ in $(seq "$runs"); do
    start=$(date +%s%3N)
    ./chunkwatch replay --job "$job" --json >"$work/replayed"
    millis+=($(($(date +%s%3N) - start)))
    sort "$work/replayed" | cmp - "$work/live"
  done
  mapfile -t millis < <(printf '%s\n' "${millis[@]}" | sort -n)
  echo "$job: $(wc -l <"$work/live") alerts as live; median ${millis[runs / 2]} ms of ${millis[*]}"
done
