# Runs as root inside a container's root, which may hold no shell and no tools. The agent puts the container's
# settings before this: uid, gid, groups, directory, search_path, and functions that add its variables and command.
if [ -x /.reddwarf/busybox ]; then tool=/.reddwarf/busybox; else tool=; fi
PATH=/usr/gnu/bin:/usr/bin:/usr/sbin
operation=$1
shift

# These two make a mount point, and print its path without links.
directory() {
  $tool mkdir -p "$1" && cd -P "$1" && pwd -P
}

file() {
  parent=$(directory "${1%/*}/") || exit
  path=${parent%/}/${1##*/}
  [ ! -L "$path" ] || $tool rm "$path" || exit
  [ -e "$path" ] || : >"$path" || exit
  printf '%s\n' "$path"
}

refuse() {
  printf '%s\n' "$2" >&2
  exit "$1"
}

find_program() {
  case $1 in
  */*) program=$1 ;;
  *)
    rest=$search_path:
    while [ -n "$rest" ]; do
      program=${rest%%:*}
      program=${program:-.}/$1 rest=${rest#*:}
      [ ! -f "$program" ] || [ ! -x "$program" ] || return 0
    done
    refuse 127 "$1: executable file not found in \$PATH"
    ;;
  esac
  [ -e "$program" ] || refuse 127 "$1: executable file not found"
  [ -f "$program" ] && [ -x "$program" ] || refuse 126 "$1: permission denied"
}

launch() {
  [ -d "$directory" ] || $tool mkdir -p "$directory"
  cd "$directory" || exit 126
  find_program "$1"
  shift
  case $program in
  # env would take it for a variable or an option.
  *=* | -*) with_variables become $tool sh -c 'exec "$0" "$@"' "$program" "$@" ;;
  *) with_variables become "$program" "$@" ;;
  esac
}

# The variables come last, so that none of them steers a tool that still runs as root.
become() {
  set -- $tool env -i -- "$@"
  if [ -n "$tool" ]; then
    # Given no namespace, nsenter just changes the user. With further groups, su has set the group already.
    if [ -n "$groups" ]; then set -- -S "$uid" -- "$@"; else set -- -G "$gid" -S "$uid" -- "$@"; fi
    set -- $tool nsenter -F "$@"
  elif [ "$uid:$gid:$groups" != 0:0: ]; then
    set -- chroot --skip-chdir "--userspec=+$uid:+$gid" "--groups=$gid${groups:+,$groups}" / "$@"
  fi
  [ "$operation" != start ] || echo
  exec "$@"
}

case $operation in
start) with_command launch ;;
exec) launch "$@" ;;
*) "$operation" "$@" ;;
esac
