# shellcheck shell=bash
# Sourced by the launchers. Conda puts an old Java in JAVA_HOME and first on the PATH, so neither is
# trusted. A Java's version is read from its release file, since starting it to ask would be slow.

# Usage: find_java PROGRAM, which is java or javac.
# Sets found_java to that of a Java 17 or later, and found_home and found_version if those are known.
# shellcheck disable=SC2034
find_java() {
  local folders=() folder start wrapper="" version='(^|[[:space:]])JAVA_VERSION="([0-9]+)'
  # Split without a here-string, which may need room in /tmp.
  local rest=${JAVA_HOME:+$JAVA_HOME/bin:}${PATH:-}:
  while [[ -n $rest ]]; do
    folders+=("${rest%%:*}")
    rest=${rest#*:}
  done
  for folder in "${folders[@]}" /usr/lib/jvm/*/bin; do
    [[ -f $folder/$1 && -x $folder/$1 ]] || continue
    found_java=$(readlink -f "$folder/$1")
    found_home=${found_java%/bin/*}
    if [[ -f $found_home/release ]]; then
      [[ $(<"$found_home/release") =~ $version ]] || continue
      found_version=${BASH_REMATCH[2]}
      ((found_version < 17)) || return 0
    elif [[ -z $wrapper ]] && read -rn 2 start <"$found_java" && [[ $start == '#!' ]]; then
      wrapper=$folder/$1
    fi
  done
  # A version manager's script does not tell what it will start, so it is the last resort.
  found_java=$wrapper found_home="" found_version=0
  [[ -n $wrapper ]]
}
