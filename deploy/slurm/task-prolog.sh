#!/bin/bash
# Slurm's TaskProlog, run as the user before a batch script and before each task of srun. Slurm gives
# the task the variables that this prints. A task prolog that fails ends the job, so this one never does.
site=/var/spool/chunkwatch
library=/opt/chunkwatch/libexec/libchunkwatch.so

[[ -d $site/$EUID && -r $library ]] || exit 0
echo "export CHUNKWATCH_SITE=$site"
[[ ${CHUNKWATCH_WATCH:-} != no ]] || exit 0

# A job that was submitted from a container, or from another installation, inherits a path that may not be here.
preload=$library
IFS=': ' read -ra inherited <<<"${LD_PRELOAD:-}"
for entry in ${inherited[@]+"${inherited[@]}"}; do
  [[ -z $entry || $entry == */libchunkwatch.so ]] || preload+=:$entry
done
echo "export LD_PRELOAD=$preload"
echo "unset CHUNKWATCH_CONTAINER"
# The library starts a run for any process whose CHUNKWATCH_ORIGIN is not its own. Keep an inherited
# origin: the library uses it to tell a task of this job from a job that another job submitted.
if [[ -z ${CHUNKWATCH_RUN:-} || -z ${CHUNKWATCH_ORIGIN:-} ]]; then
  echo "export CHUNKWATCH_ORIGIN=site"
fi
exit 0
