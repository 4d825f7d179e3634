#!/usr/bin/perl
# illumos' `su [-] USER [ARGUMENT...]`, as root may use it.
my $login = $ARGV[0] eq "-" && shift;
my $user = shift // "root";
open(my $passwd, "<", "/etc/passwd");
my ($entry) = grep { /^\Q$user\E:/ } <$passwd> or print(STDERR "su: Unknown id: $user\n"), exit 1;
my (undef, undef, $uid, $gid, undef, $home, $shell) = split(/[:\n]/, $entry);
$shell ||= "/usr/bin/sh";
if ($login) {
  chdir $home or print(STDERR "su: No directory!\n"), exit 1;
  %ENV = (HOME => $home, LOGNAME => $user, SHELL => $shell, PATH => $uid ? "/usr/bin:" : "/usr/sbin:/usr/bin");
}
($(, $)) = ($gid, "$gid $gid");
($<, $>) = ($uid, $uid);
exec $shell, @ARGV or print(STDERR "su: No shell\n"), exit 3;
