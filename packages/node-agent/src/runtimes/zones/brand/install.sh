#!/sbin/sh
# The install hook of the reddwarf brand: makes a root into which platform.xml mounts the host's programs.
set -e
PATH=/usr/sbin:/usr/bin
umask 022
mkdir -p "$1/root"
chmod 700 "$1"
cd "$1/root"
mkdir -p dev proc usr lib sbin tmp var/run var/tmp etc/svc/volatile etc/ipadm etc/inet etc/dfs system/contract system/object
chmod 1777 tmp var/tmp
ln -s usr/bin bin
: >etc/mnttab
: >etc/dfs/sharetab
# ipmgmtd, which ifconfig needs, runs as netadm.
printf '%s\n' root:x:0:0::/:/usr/bin/sh netadm:x:16:65::/: nobody:x:60001:60001::/: >etc/passwd
printf '%s\n' root::0: netadm::65: nobody::60001: >etc/group
chown 16:65 etc/ipadm
# Even root needs an authorization to set an address.
echo 'root::::auths=solaris.*' >etc/user_attr
{
  printf '%s: files dns\n' hosts ipnodes
  printf '%s: files\n' passwd group project networks netmasks protocols services auth_attr prof_attr
} >etc/nsswitch.conf
echo '127.0.0.1 localhost' >etc/hosts
ln -s ../hosts etc/inet/ipnodes
: >etc/vfstab
for name in netconfig services protocols; do
  [ ! -f /etc/$name ] || cp /etc/$name etc/$name
done
# mount(8) looks here for each file system's own command.
[ ! -d /etc/fs ] || cp -RP /etc/fs etc/fs
