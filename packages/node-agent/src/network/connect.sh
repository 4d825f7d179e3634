# Joins a pod's network namespace to the bridge, however far an earlier run came.
# Arguments: the namespace's file, the bridge, the link, its MTU, the pod's MAC address. Input: what ip does inside.
set -eu
namespace=$1 bridge=$2 link=$3 mtu=$4 mac=$5
inside() { nsenter "--net=$namespace" ip "$@"; }
add() { ip link add "$link" mtu "$mtu" master "$bridge" up type veth peer name eth0 address "$mac" mtu "$mtu" netns "$namespace"; }

if ! add 2>/dev/null && ! inside link show eth0 >/dev/null 2>&1; then
  # The link of this pod's former sandbox, which the kernel has yet to remove.
  ip link delete "$link" 2>/dev/null || true
  add
fi
# A Service may send a pod to itself.
ip link set "$link" type bridge_slave hairpin on
inside -batch -
