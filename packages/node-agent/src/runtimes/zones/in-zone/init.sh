#!/sbin/sh
# The init of a pod's zone. It keeps the zone up, and while it waits it collects the processes that others leave.
PATH=/usr/bin:/bin
while :; do
  sleep 86400 &
  wait
done
