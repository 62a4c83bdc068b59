# shellcheck shell=bash
# Apptainer sources this after the image's own environment scripts, in a shell that is built into it.
# It adds the capture library to the front of the job's LD_PRELOAD; see common/container.h.

# Prints the value that a variable would have in the job. Apptainer restores the host's variables only
# after these scripts, and only those that no script has set.
__chunkwatch_value() (
  if [[ $(type restore_env 2>/dev/null) == *function* ]]; then
    restore_env
  fi
  eval "printf %s \"\${$1:-}\""
)

# Prints the list in the variable $1, whose separators are $2, without the entries that match the pattern $3.
__chunkwatch_without() (
  set -f
  list=$(__chunkwatch_value "$1") kept=
  IFS=$2
  for entry in $list; do
    # shellcheck disable=SC2053
    [[ $entry == $3 ]] || kept=${kept:+$kept${2:0:1}}$entry
  done
  printf %s "$kept"
)

# Appends to the coverage log (coverage/coverage_log.h). It is one write, so that lines do not interleave.
__chunkwatch_report_unwatched() {
  local cause="the capture library does not load in a container's image"
  local advice='Use an image whose /bin/sh is linked dynamically with glibc 2.17 or later, and mount /proc.'
  local lines
  lines=$(printf 'escape\t%s\t%s\n%s\n.' "$cause" "$advice" "${CHUNKWATCH_RANK_ESCAPED:-}")
  echo -n "${lines%.}" >>"$CHUNKWATCH_ROLL"
}

__chunkwatch_enter() {
  local libexec=/.chunkwatch/libexec answer rest name
  # A container or a build that the job starts in here must not inherit our binds.
  for name in APPTAINER_BIND SINGULARITY_BIND; do
    export "$name=$(__chunkwatch_without "$name" , '/.*chunkwatch*')"
  done
  # Tries the library on /bin/sh first: with a libc that cannot load it, every program would fail to start.
  if [[ -n ${CHUNKWATCH_ENTERING:-} ]] &&
    answer=$(LD_PRELOAD=$libexec/portable/libchunkwatch.so /bin/sh -c : </dev/null 2>/dev/null) &&
    [[ $answer == *"export CHUNKWATCH_CONTAINER="* ]] && eval "$answer"; then
    rest=$(__chunkwatch_without LD_PRELOAD ': ' '*/libchunkwatch.so')
    export LD_PRELOAD=$libexec/portable/libchunkwatch.so${rest:+:$rest}
  elif [[ -n ${CHUNKWATCH_ENTERING:-} && -f ${CHUNKWATCH_ROLL:-} ]]; then
    __chunkwatch_report_unwatched 2>/dev/null || true
  fi
  unset CHUNKWATCH_ENTERING CHUNKWATCH_RANK_ESCAPED
}

# Apptainer sources these files itself only for an image without environment scripts, and ours counts as one.
# shellcheck disable=SC1091
if [[ ! -e /.singularity.d/env/99-base.sh ]]; then
  if [[ -f /environment && $(echo /.singularity.d/env/*.sh) == /.singularity.d/env/zz-chunkwatch.sh ]]; then
    source /environment
  fi
  source /.inject-apptainer-env.sh
fi
__chunkwatch_enter
