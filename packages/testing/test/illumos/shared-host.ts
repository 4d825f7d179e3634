import { IllumosHost } from "../../src/illumos/host";

/** One host for a `describe`, with /zones and the lx image rpool/image@base. */
export function sharedHost(options = {}) {
  const shared = {
    host: undefined,
    sh: (script, stdin?) => shared.host.sh(script, stdin),
    /** Everything but the script's last command must succeed. */
    async answers(script, code, message = "") {
      const finished = await shared.host.run(["sh", "-ec", script]);
      expect(finished).toMatchObject({ code, stderr: expect.stringContaining(message) });
      return finished.stdout;
    },
    configure: (name, brand, more = "") =>
      shared.sh(`zonecfg -z ${name} -f -`, `create -t ${brand}; set zonepath=/zones/${name}; ${more}\n`),
    async bootLx(name, more = "") {
      await shared.configure(name, "lx", more);
      await shared.sh(`zoneadm -z ${name} install -s rpool/image@base; zoneadm -z ${name} boot`);
    },
  };
  beforeAll(async () => {
    shared.host = await IllumosHost.start(options);
    await shared.sh(`
      zfs create -o mountpoint=/zones rpool/zones
      zfs create rpool/image
      cd /rpool/image; chmod 700 .; mkdir root; cd root; mkdir bin sbin etc
      cp /usr/lib/simulator/busybox bin; chroot . /bin/busybox --install -s /bin
      ln -s ../bin/sh sbin/sh
      printf '#!/bin/sh\\nenv >/environment\\nwhile :; do sleep 1000; done\\n' >sbin/init; chmod +x sbin/init
      touch etc/alpine-release
      zfs snapshot rpool/image@base`);
  });
  afterAll(() => shared.host.stop());
  return shared;
}
