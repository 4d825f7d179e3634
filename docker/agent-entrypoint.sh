# Under cgroup v2, a container's cgroup can't have pods below it while it holds processes itself.
set -eu
if [ -e /sys/fs/cgroup/cgroup.type ]; then
  mkdir -p /sys/fs/cgroup/init
  for process in $(cat /sys/fs/cgroup/cgroup.procs); do
    # Some have ended since, such as that cat.
    echo "$process" 2>/dev/null >/sys/fs/cgroup/init/cgroup.procs || true
  done
fi
exec "$@"
