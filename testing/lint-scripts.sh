#!/usr/bin/env bash
# Lints Python and shell scripts, and has each file in deploy/ read by its own validator. A missing
# program fails only under CI.
set -euo pipefail
cd "$(dirname "$0")/.."

installed() {
  command -v "$1" >/dev/null && return
  echo "$1 is not installed, so it did not run" >&2
  [[ ${CI:-} != true ]] || exit 1
  return 1
}

if installed ruff; then
  ruff check --quiet --no-cache --extend-exclude target .
fi
if installed shellcheck; then
  find . \( -name target -o -name modulefiles \) -prune -o -type f \( -name '*.sh' -o -name chunkwatch -o -path ./.ci/run \) -print0 |
    xargs -0 shellcheck --external-sources
fi
if installed dockerfile-utils; then
  dockerfile-utils lint deploy/docker/Dockerfile
fi
if installed docker-compose; then
  KAFKA_PASSWORD=$RANDOM KAFKA_HOST_PASSWORD=$RANDOM docker-compose --file deploy/docker/compose.yaml config --quiet
fi
if installed modulecmd; then
  modulecmd sh load "$PWD/deploy/modulefiles/chunkwatch" | grep /opt/chunkwatch/bin >/dev/null
fi
if installed systemd-analyze; then
  # It wants each unit's program to exist, and only warns of a key that it does not know.
  units=$(mktemp -d)
  trap 'rm -r "$units"' EXIT
  for unit in deploy/systemd/*.service; do
    sed 's|/opt/chunkwatch/bin/chunkwatch|/bin/true|' "$unit" >"$units/${unit##*/}"
  done
  said=$(systemd-analyze verify --man=no --recursive-errors=no "$units"/* 2>&1) || said+=" (failed)"
  [[ -z $said ]] || { echo "$said" >&2 && exit 1; }
fi
