# Boots the sandbox in the current directory. All that it holds hangs below run/, so one unmount frees it.
# Arguments: the options of unshare that pin its namespaces to files.
set -eu
mount -t tmpfs -o mode=700,nosuid,nodev reddwarf run
mkdir run/shm
mount -t tmpfs -o mode=1777,size=64m,nosuid,nodev,noexec shm run/shm
: >run/net
: >run/ipc
# Images count on listening on any port, and on ping, as any user. Where /proc/sys is read-only they go without.
network='
echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start
echo 0 2147483647 >/proc/sys/net/ipv4/ping_group_range
exec ip link set lo up'
case "$*" in
*--net*) unshare "$@" sh -c "$network" ;;
?*) unshare "$@" true ;;
esac
: >run/booted
