# Stands in for a virtual machine: ends when its zone no longer runs. A zoneadm that fails says nothing of that.
# usage: watch-machine.sh ZONE
while :; do
  if zones=$(zoneadm list -p 2>/dev/null); then
    case $zones in *":$1:running:"*) ;; *) exit 0 ;; esac
  fi
  sleep 1
done
