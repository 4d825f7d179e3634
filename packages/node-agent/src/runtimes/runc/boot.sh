# Boots the sandbox in the current directory. All that it holds hangs below run/, so one unmount frees it.
# Arguments: the options of unshare that pin its namespaces to files.
set -eu
mount -t tmpfs -o mode=700,nosuid,nodev reddwarf run
mkdir run/shm
mount -t tmpfs -o mode=1777,size=64m,nosuid,nodev,noexec shm run/shm
: >run/net
: >run/ipc
case "$*" in
*--net*) unshare "$@" ip link set lo up ;;
?*) unshare "$@" true ;;
esac
: >run/booted
