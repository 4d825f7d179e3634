import { readFileSync } from "node:fs";
import { describeWith, Program, until } from "../../src";
import { ILLUMOS, IllumosHost } from "../../src/illumos/host";
import { sharedHost } from "./shared-host";

describeWith(ILLUMOS, "the simulator's zones", () => {
  const shared = sharedHost();
  const { sh, answers, configure, bootLx } = shared;
  const stateOf = async (zone) => (await sh(`zoneadm -z ${zone} list -p`)).split(":")[2];
  const lofs = (dir, special, options = "rw") =>
    `add fs; set dir=${dir}; set special=${special}; set type=lofs; add options [${options}]; end;`;

  test("follow the state table, and leave nothing behind", async () => {
    const before = shared.host.inventory();
    await configure("life", "lx");
    for (const [command, code, message, state] of [
      ["boot", 1, "must be installed before boot.", "configured"],
      ["halt", 1, "cannot manage a zone", "configured"],
      ["uninstall -F", 1, "is already in state 'configured'.", "configured"],
      ["install -s rpool/none@base", 1, "Could not find", "incomplete"],
      ["install -s rpool/image@base", 1, "uninstall required.", "incomplete"],
      ["halt", 1, "invalid for zones in state 'incomplete'", "incomplete"],
      ["uninstall -F", 0, "", "configured"],
      ["install -s rpool/image@base", 0, "", "installed"],
      ["halt", 0, "zone is already halted", "installed"],
      ["shutdown", 1, "not running", "installed"],
      ["ready", 0, "", "ready"],
      ["uninstall -F", 1, "invalid for ready zones.", "ready"],
      ["boot", 0, "", "running"],
      ["boot", 0, "zone is already booted", "running"],
      ["list -cp", 2, "", "running"],
      ["halt", 0, "", "installed"],
      ["uninstall", 1, "-F not specified", "installed"],
      ["uninstall -F", 0, "", "configured"],
    ]) {
      await answers(`zoneadm -z life ${command}`, code, message);
      expect([command, await stateOf("life")]).toEqual([command, state]);
    }
    await answers("zonecfg -z life delete -F; zoneadm -z life boot", 1, "life: No such zone configured");
    expect(shared.host.inventory()).toEqual(before);
  });

  test("don't boot with a loose zonepath, a missing source or link, or an unknown distribution", async () => {
    await configure("picky", "lx", `${lofs("/data", "/var/picky")} add net; set physical=picky0; end`);
    await answers("zoneadm -z picky install -s rpool/image@base", 1, "could not verify fs /data");
    await sh("mkdir /var/picky; zoneadm -z picky install -s rpool/image@base");
    await answers("chmod 750 /zones/picky; zoneadm -z picky boot", 1, "must not be group readable.");
    await answers("chmod 700 /zones/picky; zoneadm -z picky boot", 1, "failed to add network device");
    await sh("dladm create-vnic -l e1000g0 picky0; mv /zones/picky/root/etc/alpine-release /var/picky");
    await answers("zoneadm -z picky boot", 1, "Unsupported distribution!");
    await sh("mv /var/picky/alpine-release /zones/picky/root/etc; zoneadm -z picky boot");
    await answers("dladm delete-vnic picky0", 1, "link busy");
    await sh("zoneadm -z picky halt; dladm delete-vnic picky0");
  });

  test("see their own root, processes and mounts, and halt kills all", async () => {
    await sh("zfs create rpool/data; ln -s /rpool/data /var/link; mkdir /var/fixed");
    await bootLx("box", lofs("/data", "/var/link") + lofs("/fixed", "/var/fixed", "ro"));
    await until(() => sh("grep -x container=zone /zones/box/root/environment"));
    expect(await sh("zlogin -S box 'hostname; cat /proc/1/comm; test ! -e /rpool'")).toBe("box\ninit\n");
    await answers("zlogin -S box 'touch /fixed/x'", 1, "Read-only");
    await answers("zlogin -S box 'mknod /disk b 8 0'", 1, "not permitted");
    await sh("zfs clone rpool/image@base rpool/data/later; zlogin -S box 'test -d /data/later/root'");
    await answers("zfs destroy -r rpool/data", 1, "busy");
    const pid = (await sh("kstat -p zones::box:init_pid")).split("\t")[1];
    await sh("zoneadm -z box halt; zfs destroy -r rpool/data");
    expect(() => process.kill(Number(pid), 0)).toThrow("ESRCH");
    await answers("kstat -p zones::box:", 1);
    await answers("zlogin box true", 1, "login allowed only to running zones (box is 'installed').");
  });

  describe("zlogin", () => {
    beforeAll(async () => {
      await configure("template", "sparse");
      await configure("native", "sparse", "add capped-memory; set swap=64M; end");
      await sh("zoneadm -z template install; zoneadm -z native clone template; zoneadm -z native boot");
    });

    test.each([
      [`zlogin native echo 'a;' echo b`, "a\nb\n"],
      [`zlogin native printf '%s,' 'a  b' c`, "a  b,c,"],
      [`zlogin native printf '%s,' "'a b'"`, "a,b,"],
      [`SECRET=x zlogin native 'echo $SECRET $PATH $PWD'`, "/usr/sbin:/usr/bin /root\n"],
      [`echo in | zlogin native cat`, "in\n"],
      [`echo in | zlogin -n native cat`, ""],
      [`head -c 3000000 /dev/zero | zlogin native cat | wc -c`, "3000000\n"],
      [`zlogin -l nobody native id -u`, "60001\n"],
      [`zlogin native 'exit 137' || echo $?`, "137\n"],
      [`zlogin native 'kill -KILL $$'; echo $?`, "0\n"],
      [`zlogin native 'sleep 1000 & echo gone'`, "gone\n"],
      [`zlogin -S native 'echo \${.sh.version}' | grep -c 93`, "1\n"],
    ])("%s", async (script, output) => expect(await sh(script)).toBe(output));

    test("leaves its command running when it is killed", async () => {
      const zlogin = new Program(shared.host.command(["zlogin", "native", "echo $$; exec sleep 999"]));
      const [pid] = await zlogin.printed(/\d+/);
      await zlogin.stop("SIGKILL");
      await sh(`zlogin native kill ${pid}`);
    });

    test("runs a shell that keeps the descriptors of its exec from the programs that it starts", () =>
      answers(`zlogin -S native 'exec 7>&1; sh -c "echo >&7"; exit $?'`, 1));

    test("enters a zone that svcprop and kstat know", async () => {
      await until(() =>
        sh("svcprop -z native -p restarter/state svc:/milestone/single-user:default | grep online"),
      );
      const [id] = (await sh("zoneadm -z native list -p")).split(":");
      expect(await sh(`kstat -p caps:${id}:swapresv_zone_${id}:value`)).toMatch(/\t67108864\n$/);
      expect(await sh(`kstat -p memory_cap:${id}::rss`)).toMatch(/\t[1-9]\d+\n$/);
    });
  });

  test("a brand of one's own is read from its files, and its hooks are run", async () => {
    const hooks = "<prestatechange>/bin/echo %z</prestatechange>";
    await sh(`
      cd /usr/lib/brand; cp -r sparse own; cd own
      echo 'test "$3" = good || exit "$3"; mkdir -p "$1/root/etc"; : >"$1/root/etc/inittab"' >install
      sed -i 's/"sparse"/"own"/; s|<install>|&/bin/sh /usr/lib/brand/own/install %R|' *.xml
      cp config.xml good; sed -i 's|<install>|${hooks}&|' config.xml`);
    const create = "zonecfg -z own 'create -F -b; set brand=own; set zonepath=/zones/own'";
    await answers(create, 1, "DTD");
    await sh(`cd /usr/lib/brand/own; sed 's|</installopts>|&${hooks}|' good >config.xml; ${create}`);
    await answers("zoneadm -z own install -a 254", 1);
    expect(await stateOf("own")).toBe("configured");
    await answers("zoneadm -z own install -a 255", 1);
    expect(await stateOf("own")).toBe("incomplete");
    await sh("zoneadm -z own uninstall -F; zoneadm -z own install -a 'good; ignored'");
    expect(await sh("zoneadm -z own boot; zoneadm -z own halt")).toBe("own 2 0\nown 3 1\nown 4 4\n");
    await answers("zoneadm -z own uninstall -F; zfs list -Ho name rpool/zones/own", 1, "does not exist");
  });

  test("a zone without SMF has to bring up its link, with the allowed address", async () => {
    await sh(`
      cd /usr/lib/brand; cp -r sparse bare; cd bare; mkdir -p /var/bare/etc; : >/var/bare/etc/inittab
      sed -i 's/"sparse"/"bare"/; s|>/sbin/init|>/usr/sbin/init|; s|<install>|&cp -r /var/bare %R/root|' *.xml
      dladm create-vnic -l e1000g0 bare0
      zonecfg -z bare 'create -t sparse; set brand=bare; set zonepath=/zones/bare
        add net; set physical=bare0; set allowed-address=10.88.0.5/24; end'
      zoneadm -z bare install; zoneadm -z bare boot`);
    const plumb = (address) => `zlogin -S bare 'ifconfig bare0 plumb ${address}/24 up'`;
    await answers(plumb("10.88.0.5"), 1, "ipmgmtd is not running");
    await sh("zlogin -S bare 'SMF_FMRI=x /lib/inet/ipmgmtd'");
    await answers(plumb("10.88.0.5"), 1, "authorizations");
    await sh("echo 'root::::auths=solaris.*' >/zones/bare/root/etc/user_attr");
    await answers("zlogin -S bare 'ifconfig bare0'", 1, "no such interface");
    await answers(plumb("10.88.0.6"), 1, "not its allowed address");
    await sh(`${plumb("10.88.0.5")}; zlogin -S bare 'ifconfig bare0'`);
  });

  test("a virtual machine needs its disk as a volume and as a device", async () => {
    await configure(
      "vm",
      "bhyve",
      'add attr; set name=bootdisk; set type=string; set value="rpool/disk"; end',
    );
    await answers(
      "zfs create -V 1G rpool/disk; zoneadm -z vm install; zoneadm -z vm boot",
      1,
      "backing file",
    );
    await sh("zonecfg -z vm 'add device; set match=/dev/zvol/rdsk/rpool/disk; end'; zoneadm -z vm boot");
    expect(await stateOf("vm")).toBe("running");
    await sh("zoneadm -z vm shutdown");
    expect(await stateOf("vm")).toBe("installed");
  });

  test.each([
    ["fail", "installed"],
    ["half", "ready"],
    ["fail-after", "running"],
    ["hang", "installed"],
    ["hang-after", "running"],
  ])("the fault %s leaves a booting zone %s", async (fault, state) => {
    await configure(fault, "lx");
    await sh(`zoneadm -z ${fault} install -s rpool/image@base`);
    const struck = shared.host.inject(/ boot$/, fault);
    const answered = answers(`zoneadm -z ${fault} boot`, 1, "injected fault");
    const call = await struck;
    expect(await stateOf(fault)).toBe(state);
    expect(call.code).toBe(fault.startsWith("hang") ? undefined : 1);
    shared.host.heal();
    await answered;
  });

  test("a restart of the host stops zones, and drops what was temporary", async () => {
    await bootLx("survivor", "set autoboot=true");
    await sh("dladm create-etherstub -t brief0; dladm create-etherstub lasting0");
    await shared.host.reboot();
    expect(shared.host.inventory().filter((line) => /running|etherstub/.test(line))).toEqual([
      "etherstub lasting0",
      "zone survivor running",
    ]);
  });

  test("stopping a host ends what runs on it, and tells of calls that it could not answer", async () => {
    const host = await IllumosHost.start();
    const daemon = new Program(host.command(["sh", "-c", "zfs send x; setsid sleep 999 & echo ready; wait"]));
    await daemon.printed(/ready/);
    await expect(host.stop()).rejects.toThrow("zfs send is not simulated");
    // Its output closes only once the sleep has gone too.
    expect((await daemon.finished).code).toBeNull();
  });

  test("what is not simulated fails loudly, and nothing reaches this machine", async () => {
    await answers("zfs destroy -R rpool/image", 70, "the option -R is not simulated");
    expect(shared.host.complaints.splice(0)).toHaveLength(1);
    expect(readFileSync("/proc/self/mounts", "utf8")).not.toMatch(/ \/(zones|rpool)/);
  });
});
