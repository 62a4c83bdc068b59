#!/usr/bin/env bash
# Runs the test suites that ship with h5py and zarr-python alone and under `run`, and compares each
# test's outcome. Build this module first. Needs micromamba, and unshare to keep the suites offline.
# zarr-python 3 ships no tests in its package.
# Usage: compare-suites.sh SCRATCH [h5py|zarr2]...   (PYTEST_ADDOPTS narrows a suite)
set -euo pipefail
run=$(cd "$(dirname "$0")" && pwd)/target/libexec/chunkwatch-run
mkdir -p "${1:?name a scratch folder}"
cd "$1"
shift
(($#)) || set -- h5py zarr2

# Makes the suite's environment, and sets `tests` to the arguments that select it.
prepare() {
  local packages
  case $1 in
    h5py) packages=(h5py pytest-mpi) tests=(--pyargs h5py) ;;
    zarr2) packages=(zarr=2.18 fsspec) tests=(--pyargs zarr) ;;
    *) echo "there is no suite called $1" >&2 && exit 2 ;;
  esac
  [[ -x $1/bin/pytest ]] || micromamba create -q -y -p "$PWD/$1" -c conda-forge python=3.12 pytest "${packages[@]}"
}

# Writes a sorted line per test to SUITE.NAME. The arguments after those go before pytest.
outcomes() {
  local suite=$1 name=$2
  shift 2
  PYTHONHASHSEED=0 unshare -rn "$@" "$suite/bin/python" -m pytest -rA --tb=no -q -p no:cacheprovider \
    --continue-on-collection-errors --basetemp "$PWD/$suite.tmp" "${tests[@]}" >"$suite.$name.log" 2>&1 || true
  sed -nE 's/ - .*//; s/0x[0-9a-f]+//g; /^(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS) /p' "$suite.$name.log" | sort >"$suite.$name"
}

status=0
for suite; do
  prepare "$suite"
  rm -rf "$suite.spool"
  outcomes "$suite" alone
  outcomes "$suite" watched env CHUNKWATCH_SPOOL="$PWD/$suite.spool" "$run" --wait 0 --
  if grep -q ^PASSED "$suite.alone" && diff "$suite.alone" "$suite.watched"; then
    echo "$suite: the same; $(tail -n 1 "$suite.watched.log")"
  else
    echo "$suite: different or not run; see $PWD/$suite.alone.log and $suite.watched.log"
    status=1
  fi
done
exit "$status"
