# Turns a new mount namespace into the global zone, then runs the simulator's scripts, which come on stdin.
# usage: global-zone.sh EMPTY_DIRECTORY BUSYBOX SHARED_DIRECTORY...
set -eu
root=$1 busybox=$2 files=${0%/*}
shift 2

mount -t tmpfs -o mode=755 root "$root"
cd "$root"
for entry in /*; do
  if [ -L "$entry" ]; then
    cp -P "$entry" .
  elif [ -d "$entry" ]; then
    mkdir ".$entry"
    case $entry in
      /usr | /etc | /var | /opt | /bin | /sbin | /lib)
        layer=$root/.simulator/layers$entry
        mkdir -p "$layer/upper" "$layer/work"
        mount -t overlay -o "lowerdir=$entry,upperdir=$layer/upper,workdir=$layer/work" overlay ".$entry"
        ;;
      /home | /root | /proc | /sys | /nix | /snap) mount --rbind "$entry" ".$entry" ;;
    esac
  fi
done
mount -t tmpfs -o mode=755 dev dev
for device in null zero full random urandom tty fd stdin stdout stderr; do cp -a /dev/$device dev; done
mkdir dev/pts dev/shm
mount -t devpts -o newinstance,ptmxmode=666 pts dev/pts
ln -s pts/ptmx dev/ptmx
for shared; do
  mkdir -p ".$shared"
  mount --rbind "$shared" ".$shared"
done
# Not a second view of this root.
umount -l ".$root"

mkdir -p usr/lib/simulator usr/lib/brand etc/zones .simulator/old
cp "$files"/* usr/lib/simulator
cp "$busybox" usr/lib/simulator/busybox
chmod 755 usr/lib/simulator/*
pivot_root . .simulator/old
cd /
busybox=/usr/lib/simulator/busybox
for tool in mount umount ip; do eval "$tool() { $busybox $tool \"\$@\"; }"; done
umount -l /.simulator/old
# As on illumos, a loopback mount shows what is mounted below its source later.
mount --make-rshared /
mkdir /.simulator/pool
mount -t tmpfs pool /.simulator/pool
mount --make-private /.simulator/pool

# The input ends when the test does, however it does. All that runs in this namespace was started for it.
set +e
echo ready
while read -r script; do
  (set -e; eval "$(printf '%b' "$script")") </dev/null 2>&1
  printf '\0%s\0' $?
done
while [ "${found-yes}" ]; do
  found=
  for process in /proc/[0-9]*; do
    [ "$process" != /proc/$$ ] && [ "$process/ns/mnt" -ef /proc/$$/ns/mnt ] &&
      kill -KILL "${process#/proc/}" && found=yes
  done
done 2>/dev/null
