#!/usr/lib/simulator/busybox sh
# ipmgmtd, ifconfig and route, as far as a zone without SMF needs them to get on the network.
name=${0##*/} door=/etc/svc/volatile/ipmgmt_door
name=${name%.sh}
fail() { echo "$name: $1" >&2; exit 1; }
ip() { /usr/lib/simulator/busybox ip "$@"; }

case $name:$#:$* in
  ipmgmtd:0:)
    [ "$SMF_FMRI" ] || fail "is an smf(7) managed service and cannot be run from the command line."
    : >$door
    ;;
  ifconfig:4:*" plumb "*/*" up")
    [ -e $door ] || fail "Could not open handle to library: ipmgmtd is not running"
    grep -qs '^root:.*auths=solaris\.\*' /etc/user_attr || fail "cannot plumb $1: Insufficient user authorizations"
    device=lo
    if [ "$1" != lo0 ]; then
      # Linux's names are too short, so a link's name and its allowed address are the device's alias.
      device=$(/usr/bin/ip -o link | sed -n "s|^[0-9]*: \([^:@]*\).* alias $1=${3%/*}\$|\1|p")
      [ "$device" ] || fail "cannot plumb $1: no such link, or $3 is not its allowed address"
    fi
    ip address add "$3" dev "$device" && ip link set "$device" up
    ;;
  ifconfig:1:[a-z]*)
    /usr/bin/ip -o link show up | grep -q " alias $1=" || fail "status: SIOCGLIFFLAGS: $1: no such interface"
    ;;
  route:4:"-n add default "*) ip route add default via "$4" && echo "add net default: gateway $4" ;;
  *) echo "simulator: $name $* is not simulated" >&2; exit 70 ;;
esac
