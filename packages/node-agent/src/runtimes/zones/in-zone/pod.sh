# What the agent does inside a zone, as root, under illumos' ksh or lx's busybox. Values come from files of quoted
# assignments that the agent writes and the zone can only read.
# usage: pod.sh OPERATION [CONTAINER] [ARGUMENT...]
PATH=/usr/sbin:/usr/bin:/sbin:/bin:/usr/gnu/bin
umask 022
. /reddwarf/settings
operation=$1
shift

fail() {
  printf '%s\n' "$*" >&2
  exit 1
}

if [ "$system" = linux ]; then
  shell="/.reddwarf/busybox sh"
  loopback() {
    mount -o "bind,$1" "$2" "$3" || return
    # Linux's rule, which lx may come to follow, is that a bind mount turns read-only in a second step.
    [ "$1" = rw ] || mount -o remount,bind,ro "$2" "$3" 2>/dev/null || :
  }
  mount_proc() { mount -t proc proc "$1"; }
else
  shell=/usr/bin/sh
  loopback() { mount -F lofs -O -o "$1" "$2" "$3"; }
  mount_proc() { mount -F proc proc "$1"; }
fi

# Once after each boot.
setup() {
  rm -rf /var/reddwarf && mkdir -p /var/reddwarf && chmod 700 /var/reddwarf || exit
  if [ "$system" = linux ]; then
    busybox --install -s /bin
    mkdir -p /dev/shm && { [ -k /dev/shm ] || mount -t tmpfs shm /dev/shm; } || exit
  else
    [ "$brand" != reddwarf ] || start_natively || exit
    plumb_link || exit
  fi
  hostname "$hostname"
}

# What SMF would do.
start_natively() {
  mount -F fd fd /dev/fd &&
    SMF_FMRI=svc:/network/ip-interface-management:default /lib/inet/ipmgmtd </dev/null >/dev/null &&
    ifconfig lo0 plumb 127.0.0.1/8 up
}

# SMF does this only in a zone that has never booted, so not in the clones of a template that has.
plumb_link() {
  [ -n "$link" ] && ! ifconfig "$link" >/dev/null 2>&1 || return 0
  ifconfig "$link" plumb "$cidr" up && route -n add default "$gateway" >/dev/null
}

container() {
  state=/var/reddwarf/$1
  given=/reddwarf/containers/$1
  . "$given/settings"
}

# Mounts are noted before they are made, the last one first.
note() {
  mounts="$1
$mounts"
  printf '%s' "$mounts" >"$state/mounts"
}

# A directory at the top of the root or in another such, whatever the image has there.
plain() {
  [ -d "$root$1" ] && [ ! -L "$root$1" ] || { rm -f "$root$1" && mkdir "$root$1"; } || exit
}

lend() {
  plain "$3"
  note "$root$3"
  loopback "$1" "$2" "$root$3" || exit
}

# The image's links must lead where they would for the container, so the mount point is made from inside.
attach() {
  if [ -d "$2" ]; then kind=directory; else kind=file; fi
  target=$(chroot "$root" $shell /.reddwarf/enter "$kind" "$3") || return
  note "$root$target"
  loopback "$1" "$2" "$root$target"
}

# usage: volume ro|rw SOURCE TARGET [VOLUME_THAT_HOLDS_THE_SOURCE]
volume() {
  source=$2
  if [ "$2" != "${4:-$2}" ]; then
    [ -e "$2" ] || [ -L "$2" ] || { mkdir -p "$2" && chmod "$(stat -c %a "$4")" "$2"; } || exit
    source=$(readlink -f "$2")
    case $source/ in "$4"/*) ;; *) fail "the subPath for $3 reaches outside its volume" ;; esac
  fi
  attach "$1" "$source" "$3" || fail "could not mount $3"
}

furnish() {
  lend ro "$state/tools" /.reddwarf
  lend rw /dev /dev
  plain /proc
  note "$root/proc"
  mount_proc "$root/proc" || exit
  for path in tmp run etc; do
    [ -e "$root/$path" ] || [ -L "$root/$path" ] || mkdir "$root/$path" || exit
  done
  [ "$image" != host ] || chmod 1777 "$root/tmp"
  if [ "$system" = linux ]; then furnish_linux; else furnish_natively; fi
  volumes
  # Not every brand's /dev takes new files, and that is where the message goes by default.
  [ -z "$message_path" ] || attach rw "$state/message" "$message_path" 2>/dev/null || :
}

furnish_linux() {
  [ "$image" != host ] || { lend ro /bin /bin && cp /etc/passwd /etc/group "$root/etc"; }
  # Each Linux program is started by illumos' own linker, which lx looks for in these.
  [ ! -d /native ] || lend ro /native /native
  [ ! -d /var/ld ] || volume ro /var/ld /var/ld
}

# A native program must use the C library of the running kernel.
furnish_natively() {
  for path in /usr /lib /sbin; do lend ro $path $path; done
  [ -e "$root/bin" ] || [ -L "$root/bin" ] || ln -s usr/bin "$root/bin"
  plain /etc
  for path in passwd group nsswitch.conf netconfig services protocols; do
    [ ! -f /etc/$path ] || [ -e "$root/etc/$path" ] || cp /etc/$path "$root/etc/$path"
  done
  # getaddrinfo knows the hosts file by this name, and would ask DNS first without it.
  plain /etc/inet
  rm -f "$root/etc/inet/ipnodes" && ln -s ../hosts "$root/etc/inet/ipnodes"
}

# busybox can give a process further groups only by su, so each container that has some gets an account.
add_account() {
  [ "$system" = linux ] && [ -n "$groups" ] || return 0
  echo "c$1:x:0:$gid::/:/bin/sh" >>/etc/passwd
  for group in $(echo "$groups" | tr , ' '); do echo "c$1-$group:x:$group:c$1"; done >>/etc/group
}

# usage: enter CONTAINER FILE_FOR_ITS_PID ARGUMENT...
enter() {
  account=c$1
  shift
  set -- -c 'echo $$ >"$0" && exec 2>&3 3>&- && exec "$@"' "$@"
  if [ "$system" = linux ] && [ -n "$groups" ]; then
    set -- su "$account" -- "$@"
  else
    set -- /sbin/sh "$@"
  fi
  # This shell's remarks on a child that was killed are not the container's output.
  exec 4>&2 2>/dev/null
  # ksh passes on only the descriptors that the command itself names.
  "$@" 3>&4 4>&-
  code=$?
  # ksh counts signals from 256.
  [ $code -le 256 ] || code=$((code - 128))
}

# All that has the container's root as its own, whatever process group it has moved to.
kill_all() {
  for round in 1 2 3 4 5 6 7 8 9 10; do
    found=
    for process in /proc/[0-9]*; do
      [ "$process/root" -ef "$root" ] && kill -s KILL "${process#/proc/}" && found=yes
    done 2>/dev/null
    [ -n "$found" ] || return 0
    sleep 0.05
  done
  return 1
}

run() {
  container "$1"
  mkdir "$state" "$state/tools" && cp "$given/enter" "$state/tools" && add_account "$1" || exit
  [ "$system" != linux ] || cp /bin/busybox "$state/tools" || exit
  : >"$state/message" && chmod 666 "$state/message"
  furnish
  enter "$1" "$state/pid" chroot "$root" $shell /.reddwarf/enter start
  rm -f "$state/pid"
  kill_all
  exit $code
}

# usage: execute CONTAINER SESSION COMMAND...
execute() {
  container "$1"
  id=$1 session=$state/session.$2
  [ -f "$state/pid" ] || fail "the container is not running"
  # zlogin's child leads a process group. Without a terminal that is the shell above this one.
  leader=$PPID
  [ ! -t 0 ] || leader=$$
  echo $leader >"$session"
  shift 2
  # The interrupt key is for the command.
  trap : INT QUIT
  code=137
  [ -e "$session.ended" ] || enter "$id" /dev/null chroot "$root" $shell /.reddwarf/enter exec "$@"
  # zlogin may miss the exit code of a command on a terminal.
  [ ! -t 0 ] || echo $code >"$session.code"
  rm -f "$session"
  exit $code
}

# Kills a session, even one that has yet to begin. Prints the exit code that one on a terminal has left.
end_session() {
  session=/var/reddwarf/$1/session.$2
  [ -d "${session%/*}" ] || return 0
  : >"$session.ended"
  [ ! -f "$session" ] || kill -KILL "-$(cat "$session")" 2>/dev/null
  [ ! -f "$session.code" ] || cat "$session.code"
}

signal() {
  pid=$(cat "/var/reddwarf/$1/pid" 2>/dev/null) || return 0
  kill "-$2" "$pid" || [ ! -d "/proc/$pid" ]
}

message() {
  [ ! -f "/var/reddwarf/$1/message" ] || dd if="/var/reddwarf/$1/message" bs=4096 count=1 2>/dev/null
}

# Undoes `run`, however far that came.
finish() {
  [ -d "/var/reddwarf/$1" ] || return 0
  container "$1"
  kill_all || fail "the container's processes won't end"
  # A mount may have been noted and never made. So the mount table says whether all are gone.
  [ ! -f "$state/mounts" ] || while IFS= read -r path; do umount "$path" 2>/dev/null; done <"$state/mounts"
  if [ "$system" = linux ]; then table=/proc/mounts; else table=/etc/mnttab; fi
  ! awk '{ print $2 }' $table | grep "^$root/" >&2 || fail "could not be unmounted"
  rm -rf "$state"
}

# Joins stdin and stdout to a port, and prints one byte first. Neither tool can close just one direction.
connect() {
  relay='echo; { cat <&4 >&3; sleep 60; kill $$; } >/dev/null 2>&1 & exec cat <&3'
  if [ "$system" = linux ]; then
    nc 127.0.0.1 "$1" -e sh -c "exec 3<&0 >&5; $relay" 4<&0 5>&1
  else
    bash -c "exec 3<>/dev/tcp/127.0.0.1/$1 || exit; $relay" 4<&0
  fi
}

"$operation" "$@"
