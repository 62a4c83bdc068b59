#!/usr/bin/env bash
# Usage: make.sh DIST COMMIT
# Has a release store one of everything, and packs it as COMMIT.tar.xz for ReleasedDataIT.
# DIST is that release's cli/target/dist. Needs Debian's python3-h5py and python3-zarr.
# Stored data names its paths and its host, so these are /srv and node1 in a private namespace.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
if [[ $$ != 1 ]]; then
  exec unshare --map-root-user --mount --uts --pid --fork --mount-proc "$0" "$@"
fi
mount -t tmpfs none /srv
cp -r "$1" /srv/release
cp "$here/jobs.py" /srv
archive=$here/$2.tar.xz
cd /srv
echo 00000000-0000-4000-8000-000000000001 >release/boot_id
mount --bind release/boot_id /proc/sys/kernel/random/boot_id
hostname node1
export PATH=/srv/release/bin:/usr/bin:/bin CHUNKWATCH_DATA=/srv/data CHUNKWATCH_SPOOL=/srv/spool
mkdir out printed

# Usage: job NAME [FLAG…]. Some of the jobs are killed, so the status is ignored.
job() {
  chunkwatch run --job "$1" --shared /srv "${@:2}" -- python3 jobs.py "$1" || true
}

await() {
  until "$@" >/dev/null 2>&1; do sleep 0.2; done
}

has_verdict() {
  [[ $(chunkwatch status --job "$1" --json) == *'"intact"'* ]]
}

# Nothing may expire while the archive is in use.
chunkwatch up --set history.retention=36500d --set digests.retention=36500d >release/up.log &
stack=$!
await grep -q ^ready release/up.log

job healthy
job killed
chunkwatch status --job healthy --wait --json >printed/healthy.jsonl
chunkwatch status --job killed --wait --json >printed/killed.jsonl || true
chunkwatch acknowledge --note 'seen before the upgrade' \
  "$(chunkwatch alerts --job killed --json | grep -m1 missing-close | python3 -c 'import json; print(json.loads(input())["id"])')"
chunkwatch alerts --job killed --json >printed/alerts.jsonl
chunkwatch replay --job killed --export killed.avro >/dev/null
chunkwatch verify --write-manifest healthy.manifest out/healthy
job recorded --record /srv/record

# This job's journal is left in the spool, with its first file shipped and its second not.
job interrupted --wait 1s &
await has_verdict interrupted
agent=$(<spool/agent.lock)
kill -STOP "$agent"
touch go
wait $!
kill -KILL "$agent"
kill "$stack"
wait

rm -r release go spool/agent.log
tar --create --xz --sparse --format=posix --file "$archive" -- *
