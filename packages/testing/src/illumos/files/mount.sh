#!/usr/lib/simulator/busybox sh
# illumos' mount, for the file systems that a zone may mount.
refuse() { echo "simulator: mount $1 is not simulated" >&2; exit 70; }
linux() { /usr/lib/simulator/busybox mount "$@" || exit 1; }
type= options=
while getopts :F:o:rO flag; do
  case $flag in
    F) type=$OPTARG ;;
    o) options=$options,$OPTARG ;;
    r) options=$options,ro ;;
    O) overlay=yes ;;
    *) refuse "-$OPTARG" ;;
  esac
done
shift $((OPTIND - 1))
[ $# = 2 ] || refuse "without a resource and a mount point"
[ -e "$2" ] || { echo "mount: mount point $2 does not exist." >&2; exit 1; }
if [ -z "$overlay" ] && [ "$type" != fd ] && awk -v path="$(realpath "$2")" '$5 == path { found = 1 } END { exit !found }' \
  /proc/self/mountinfo 2>/dev/null; then
  echo "mount: $2: Device busy" >&2
  exit 1
fi
bind=rbind flags= size=
for option in $(echo "$options" | tr , ' '); do
  case $type:$option in
    *:ro | *:nosuid | *:noexec) flags=$flags,$option ;;
    *:nodevices) flags=$flags,nodev ;;
    *:nosetuid) flags=$flags,nosuid ;;
    *:rw | *:suid | *:setuid | *:exec | *:devices) ;;
    lofs:nosub) bind=bind ;;
    tmpfs:size=* | tmpfs:mode=*) size=$size,$option ;;
    *) refuse "-F $type -o $option" ;;
  esac
done
case $type in
  lofs)
    linux -o $bind "$1" "$2"
    if [ $bind = bind ]; then linux --make-private "$2"; else linux --make-rslave "$2"; fi
    linux --make-rshared "$2"
    [ -z "$flags" ] || linux -o "remount,bind$flags" "$1" "$2"
    # Where the Linux programs in /usr find their loader, should the directory above become a root.
    case $1:$2 in /usr:*/usr) ln -sfn usr/lib64 "${2%/usr}/lib64" ;; esac
    ;;
  proc | tmpfs) linux -t "$type" -o "rw$flags$size" "$1" "$2" ;;
  # The brand's device of that name is Linux's already.
  fd) ;;
  *) refuse "-F $type" ;;
esac
