#!/usr/lib/simulator/busybox sh
# illumos' umount. It is lazy because Linux, unlike lofs, counts what shows through a mount as mounts on it.
[ "$1" != -f ] || shift
case $#:$1 in 1:/*) ;; *) echo "simulator: umount $* is not simulated" >&2; exit 70 ;; esac
/usr/lib/simulator/busybox umount -l "$1" 2>/dev/null || { echo "umount: $1 not mounted" >&2; exit 1; }
