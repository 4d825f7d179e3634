#!/usr/lib/simulator/busybox sh
# illumos' /sbin/init: runs /etc/inittab.
export PATH=/usr/sbin:/usr/bin
trap 'kill -TERM -1; exit' USR2
while IFS=: read -r id _ action command <&3; do
  case $id:$action in
    '#'* | :*) ;;
    *:sysinit | *:bootwait | *:wait) /sbin/sh -c "exec $command" 3<&- ;;
    *:boot | *:once) /sbin/sh -c "exec $command" 3<&- & ;;
    *:respawn) while :; do /sbin/sh -c "exec $command"; sleep 1; done 3<&- & ;;
  esac
done 3</etc/inittab
while :; do sleep 1000 & wait; done
