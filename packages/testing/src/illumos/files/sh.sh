#!/usr/lib/simulator/busybox sh
# illumos' sh is ksh93 as it is. Debian's build would turn to a POSIX mode if it were run by that name.
exec /usr/lib/simulator/ksh93 "$@"
