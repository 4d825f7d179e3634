#!/usr/bin/perl
# Every simulated command: hands its arguments to the simulator, and does as it is told. Perl starts in a
# millisecond and, unlike a shell, can tell death by a signal from an exit code.
my ($AF_UNIX, $SOCK_STREAM, $WNOHANG) = (1, 1, 1);
my $name = $0 =~ s{.*/}{}r;

socket(my $simulator, $AF_UNIX, $SOCK_STREAM, 0) or die "$name: $!\n";
if (!connect($simulator, pack("S Z108", $AF_UNIX, "/.simulator/socket"))) {
  exec "/usr/lib/simulator/$name.sh", @ARGV if -e "/usr/lib/simulator/$name.sh";
  print STDERR "simulator: $name is not simulated inside a zone\n";
  exit 70;
}

sub put {
  my ($handle, $bytes) = @_;
  substr($bytes, 0, syswrite($handle, $bytes) // return, "") while length $bytes;
}
sub tell_simulator { put($simulator, pack("N/a*", join("\0", @_))) }

# As zlogin does: three pipes, until the child exits.
sub relay {
  pipe(my $child_in, my $in); pipe(my $out, my $child_out); pipe(my $err, my $child_err);
  my $child = fork // die "$name: $!\n";
  if (!$child) {
    open(STDIN, "<&", $child_in); open(STDOUT, ">&", $child_out); open(STDERR, ">&", $child_err);
    setpgrp;
    exec @_ or die "$name: $!\n";
  }
  close $_ for $child_in, $child_out, $child_err;
  $SIG{INT} = sub { open(my $below, "<", "/proc/$child/task/$child/children"); kill INT => map { -$_ } split(" ", <$below>) };
  $SIG{CHLD} = $SIG{PIPE} = sub { };
  my %sink = (fileno $out => [$out, \*STDOUT], fileno $err => [$err, \*STDERR]);
  my ($pending, $status) = ("");
  while (1) {
    $status = $? if !defined $status && waitpid($child, $WNOHANG) > 0;
    my ($readable, $writable) = ("", "");
    vec($readable, $_, 1) = 1 for keys %sink;
    if ($in && !defined $status) { length $pending ? vec($writable, fileno $in, 1) = 1 : (vec($readable, 0, 1) = 1) }
    my $count = select($readable, $writable, undef, defined $status ? 0 : %sink ? 0.1 : 0.002);
    last if $count == 0 && defined $status;
    next if $count <= 0;
    for my $number (grep { vec($readable, $_, 1) } keys %sink) {
      my ($from, $to) = @{ $sink{$number} };
      if (sysread($from, my $bytes, 65536)) { put($to, $bytes) } else { delete $sink{$number} }
    }
    undef $in if vec($readable, 0, 1) && !sysread(STDIN, $pending, 4096);
    if ($in && vec($writable, fileno $in, 1)) { syswrite($in, $pending) or undef $in; $pending = "" }
  }
  return $status >> 8;
}

tell_simulator(readlink("/proc/self/cwd"), -t STDIN ? "terminal" : "", $name, @ARGV);
while (read($simulator, my $length, 4)) {
  read($simulator, my $message, unpack("N", $length));
  my ($verb, @words) = split(/\0/, $message, -1);
  if ($verb eq "out") { put(\*STDOUT, $words[0]) }
  elsif ($verb eq "err") { put(\*STDERR, $words[0]) }
  elsif ($verb eq "read") { local $/; tell_simulator(scalar <STDIN>) }
  elsif ($verb eq "close") { open(STDIN, "<", "/dev/null") }
  elsif ($verb eq "relay") { tell_simulator(relay(@words)) }
  elsif ($verb eq "attach") { tell_simulator(system(@words) >> 8) }
  else { exit $words[0] }
}
exit 1;
