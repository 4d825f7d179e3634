#!/usr/lib/simulator/busybox sh
# Of SMF in a zone, only the milestones, and the legacy scripts that they run.
: >/etc/svc/volatile/single-user
for script in /etc/rc2.d/S* /etc/rc3.d/S*; do
  [ ! -s "$script" ] || /sbin/sh "$script" start
done
: >/etc/svc/volatile/multi-user
: >/etc/svc/volatile/multi-user-server
