#!/bin/bash
# Slurm's Prolog, run as root on each node of a job: makes the user's spool for the site's agent.
# A prolog that fails drains the node, so this one never does.
PATH=/usr/bin:/bin
site=/var/spool/chunkwatch

# The agent makes the site's folder. On a node without one, jobs run unwatched.
if [[ -d $site && ${SLURM_JOB_UID:-} =~ ^[0-9]+$ ]]; then
  timeout 5 install -d -m 700 -o "+$SLURM_JOB_UID" "$site/$SLURM_JOB_UID"
fi
exit 0
