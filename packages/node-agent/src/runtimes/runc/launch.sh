# Starts the container in the current directory. It is one script so that it finishes even if the agent dies.
# Arguments: overlayfs options or nothing, runc, runc's state directory, the container's id, conmon's command.
set -eu
overlay=$1 runc=$2 state=$3 id=$4
shift 4
# This runs in a mount namespace of its own, so the mount goes when conmon does.
[ -z "$overlay" ] || mount -t overlay -o "$overlay" overlay rootfs
_OCI_SYNCPIPE=3 "$@" 3>&1 </dev/null >/dev/null | {
  read -r reply || reply="conmon failed"
  case $reply in
  '{"pid": '[1-9]*) ;;
  *) printf '%s\n' "$reply" >&2 && exit 1 ;;
  esac
}
"$runc" --root "$state" start "$id"
: >started
