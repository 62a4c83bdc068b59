#!/bin/bash
# Slurm's Epilog, run as root on each node of a job: gives the site's agent a moment to ship what the
# job left, before the node is wiped or powered down. An epilog that fails drains the node, so this
# one never does.
PATH=/usr/bin:/bin
site=/var/spool/chunkwatch
timeout_seconds=10

# A journal is named RUN-PID-NONCE. Those of live writers belong to the user's other jobs.
# shellcheck disable=SC2016
await_shipping='
  shopt -s nullglob
  for journal in "$0"/*-*-*.journal; do
    IFS=- read -r _ pid _ <<<"${journal##*/}"
    while [[ -f $journal && ! -e /proc/$pid ]]; do
      sleep 0.1
    done
  done'

if [[ ${SLURM_JOB_UID:-} =~ ^[0-9]+$ ]]; then
  timeout "$timeout_seconds" bash -c "$await_shipping" "$site/$SLURM_JOB_UID"
fi
exit 0
