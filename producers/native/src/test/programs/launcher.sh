#!/usr/bin/env bash
# Stands in for bin/chunkwatch. As the agent it does what $AGENT says, or ships once the file "go" exists.
if [[ $1 != agent ]]; then
  echo "$*"
  exit 1
fi
home=$(dirname "$0")/..
echo $$ >>"$home/agents"
{ pwd; readlink /proc/$$/fd/?; env; } >"$home/agent-saw"
eval "${AGENT:-}"
until [[ -e $home/go || ! -e $home ]]; do sleep 0.02; done
mkdir "$home/shipped" || exit
mv "$CHUNKWATCH_SPOOL"/*.journal "$home/shipped"
sleep 1
