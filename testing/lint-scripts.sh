#!/usr/bin/env bash
# Runs ruff on Python and shellcheck on shell scripts. A missing linter fails only under CI.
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
  find . -name target -prune -o -type f \( -name '*.sh' -o -name chunkwatch -o -path ./.ci/run \) -print0 |
    xargs -0 shellcheck
fi
