import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { built, describeWith, findProgram, Program, REPOSITORY } from "@reddwarf/testing";
import { ILLUMOS, IllumosHost } from "@reddwarf/testing/illumos";

const READS = /^(zonename|zoneadm list|zfs list|(dladm|ipadm) show-|ipnat -l|netstat|svcprop|kstat)/;

describeWith([...ILLUMOS, "redis-server", "curl"], "on simulated illumos", () => {
  let host;
  beforeEach(async () => (host = await IllumosHost.start({ brands: ["lx"], ownNetwork: true })));
  afterEach(() => host.stop());

  const withRedis = ["sh", "-c", 'PATH="$PATH:$0" exec "$@"', dirname(findProgram("redis-server") ?? "")];
  const reddwarf = (...args) => new Program(host.command([...withRedis, ...built("cli"), ...args]));
  const startDoctor = (...flags) =>
    reddwarf("doctor", "--runtime", "zones", "--pod-network", "bridge", ...flags);
  const doctor = (...flags) => startDoctor(...flags).finished;
  const problems = async (...flags) => (await doctor(...flags)).stdout.match(/^problem .*\n.*/gm) ?? [];
  const installBrands = async () =>
    expect(await reddwarf("brand", "install", "--busybox", findProgram("busybox")).finished).toMatchObject({
      code: 0,
    });

  test("the doctor only reads, and following its advice readies a fresh host", async () => {
    const { code, stdout } = await doctor();
    expect(stdout).toMatch(
      /^problem +the brand reddwarf is not ready\n +Run: reddwarf brand install reddwarf$/m,
    );
    expect(stdout).toMatch(/^warning +the brand lx.*\n +Run: reddwarf brand install lx$/m);
    expect(stdout).toMatch(/^warning +the brand bhyve.*\n +Run: pkg install system\/zones\/brand\/bhyve$/m);
    expect(stdout).toMatch(/will turn on IPv4 forwarding[^]*will enable IP Filter[^]*no need of rcapd/);
    expect([code, host.calls.filter(({ line }) => !READS.test(line))]).toEqual([1, []]);

    await installBrands();
    await host.sh("svcadm enable -s network/ipfilter; ipadm set-prop -p forwarding=on ipv4");
    expect(await doctor()).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/forwarding is on[^]*IP Filter is online[^]*lx is ready/),
    });
  });

  test("the doctor finds what is wrong with storage, links and brands", async () => {
    await installBrands();
    await host.sh("zfs create rpool/elsewhere; zfs create -o mountpoint=none rpool/hidden");
    const cases = [
      ["--storage-pool tank", /no ZFS pool tank\n.*zpool list/],
      ["--zones-dataset rpool/elsewhere", /mounted at \/rpool\/elsewhere, not at \/zones/],
      ["--zonepath-prefix /etc", /\/etc is in use/],
      ["--volumes-dataset rpool/hidden/v", /rpool\/hidden has no mount point\n.*zfs create/],
      ["--etherstub-name e1000g0", /e1000g0 is not an etherstub/],
      ["--physical-link net7", /no link net7\n.*has: e1000g0$/],
      [
        "--supported-brands lx,sparse",
        /pkg install system\/zones\/brand\/sparse && reddwarf brand install sparse/,
      ],
    ];
    for (const [flags, pattern] of cases)
      expect(await problems(...flags.split(" "))).toEqual([expect.stringMatching(pattern)]);
  });

  test("the doctor goes on past a command that fails, but not outside the global zone", async () => {
    await installBrands();
    await host.sh("rm /usr/gnu/bin/chroot");
    for (const command of [/^dladm/, /^zoneadm/, /^kstat/, /^svcprop.*ipfilter/])
      void host.inject(command, "fail");
    expect((await doctor()).stdout).toMatch(
      /^problem +dladm show-link[^]*^problem +IP Filter[^]*^problem +zoneadm list[^]*enable system\/rcap[^]*gnu-coreutils/m,
    );
    await host.sh(
      "rm /usr/sbin/zonename; cat >/usr/sbin/zonename; chmod +x /usr/sbin/zonename",
      "#!/bin/sh\necho web\n",
    );
    expect(await problems()).toEqual([expect.stringMatching(/this is the zone web/)]);
  });

  /** Runs some of the page's blocks of commands. */
  function followManual(start, end) {
    const page = readFileSync(join(REPOSITORY, "docs", "illumos.md"), "utf8");
    const blocks = [...page.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block);
    const program = built("cli").map((word) => `'${word}'`);
    return host.sh(`
      unset REDDWARF_POD_NETWORK
      export REDDWARF_RUNTIME=zones REDDWARF_BUSYBOX='${findProgram("busybox")}' PATH="$PATH:${process.env.PATH}"
      reddwarf() { ${program.join(" ")} "$@"; }
      cd /var/tmp
      ${blocks.slice(start, end).join("")}`);
  }

  test("docs/illumos.md runs a pod, which a self-test that fails and is interrupted leaves alone", async () => {
    expect(await followManual(0, -1)).toMatch(/is up at[^]*^Hello from a zone\nrw-default-hello-\w+\n/m);

    const things = async () => [
      host.inventory(),
      await host.sh("zoneadm list -p; ls / /var/lib/reddwarf /rpool"),
    ];
    const before = await things();
    const earlierCalls = host.calls.length;
    void host.inject(/^zoneadm .* boot$/, "half");
    const selfTest = startDoctor("--self-test");
    await selfTest.printed(/^problem +zones.*\n.*zoneadm .* boot[^]*^ok +zones/m);
    expect(await selfTest.stop("SIGINT")).toMatchObject({ code: 130 });
    expect(await things()).toEqual(before);
    const changes = host.calls.slice(earlierCalls).filter(({ line }) => !READS.test(line));
    expect(changes.filter(({ line }) => /^(dladm|ipadm|ipnat|svcadm)/.test(line))).toEqual([]);

    expect(await followManual(-1)).toContain("have stopped");
    expect(host.inventory().filter((thing) => /rw-|etherstub|nat /.test(thing))).toEqual([]);
    expect(await reddwarf("reset", "--yes", "--remove-store").finished).toMatchObject({ code: 0 });
    expect(await host.sh("ls /var/lib/reddwarf")).not.toMatch(/agent|pki|redis/);
  });
});
