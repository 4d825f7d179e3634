import { readFileSync } from "node:fs";
import { ConfigMaps, isPodReady, Nodes, RuntimeClasses } from "@reddwarf/core";
import {
  buildImage,
  buildIndex,
  buildLayer,
  built,
  busyboxImage,
  describeWith,
  findProgram,
  TestRegistry,
  until,
} from "@reddwarf/testing";
import { ILLUMOS } from "@reddwarf/testing/illumos";
import { IDLE, mainOf, shell } from "../test-node";
import { branded, ZonesNode } from "./zones-node";

const HOSTILE = `a"b'c\n; $(touch /pwned) \`d\` \\ *`;

describeWith([...ILLUMOS, "docker-registry", "kubectl"], "pods in zones", () => {
  let node, registry, images;
  const kubectl = (...args) => node.cluster.kubectl(args);

  beforeAll(async () => {
    [node, registry] = await Promise.all([ZonesNode.start(), TestRegistry.start()]);
    const of = async (os, files) => buildImage([await buildLayer(files)], { os });
    const which = (os) => [{ name: "which", content: os }];
    const links = [{ name: "var/" }, { name: "var/run", type: "symlink", linkname: "/run" }];
    const made = {
      linux: await busyboxImage({ files: links }),
      // No shell, no /etc, no init.
      bare: await of("linux", [{ name: "echo", mode: 0o755, content: readFileSync(findProgram("busybox")) }]),
      illumos: await of("illumos", which("illumos")),
      both: buildIndex([
        await busyboxImage({ files: which("linux") }),
        await of("illumos", which("illumos")),
      ]),
      disk: await of("linux", [{ name: "disk/" }, { name: "disk/root.img", content: "boot".padEnd(1024) }]),
    };
    images = {};
    for (const [name, image] of Object.entries(made)) images[name] = await registry.push(name, image);
    await node.startAgent();
  }, 120_000);
  afterAll(() => Promise.all([node.stop(), registry.stop()]));

  test("the node offers the brands that are ready", async () => {
    const { metadata } = await node.client.get(Nodes, { name: node.name });
    expect(metadata.labels["reddwarf.io/zone-brands"]).toBe("reddwarf,bhyve,lx,sparse");
  });

  test.each(["reddwarf", "lx", "sparse"])(
    "kubectl runs a %s pod, whose zone is what zonecfg prints",
    async (brand) => {
      const name = `plain-${brand}`;
      const resources = { requests: { cpu: "250m" }, limits: { cpu: "500m", memory: "100Mi" } };
      const readinessProbe = { exec: { command: ["true"] }, periodSeconds: 1, timeoutSeconds: 30 };
      const env = ["-i", "a; $(b)"].map((name) => ({ name, value: HOSTILE }));
      const container = shell(`uname -n; ${IDLE}`, { resources, readinessProbe, env });
      await node.create(name, { containers: [container] }, branded(brand));
      const pod = await node.until(name, isPodReady);
      await until(async () => expect(await kubectl("logs", name)).toBe(`${name}\n`));
      expect(await kubectl("exec", name, "--", "printf", "%s", HOSTILE)).toBe(HOSTILE);
      expect(await kubectl("exec", name, "--", "env")).toContain(`-i=${HOSTILE}\na; $(b)=${HOSTILE}\n`);
      if (brand !== "lx") await kubectl("exec", name, "--", "cmp", "/etc/hosts", "/etc/inet/ipnodes");

      const printed = (
        await node.host.run([...built("cli"), "zonecfg", "-f", "-"], {
          stdin: JSON.stringify({ apiVersion: "v1", kind: "Pod", ...pod }),
        })
      ).stdout;
      expect(printed).toContain('set cpu-shares="25"\nset max-lwps="4096"');
      expect(printed).toContain('set physical="100M"\nset swap="200M"');
      const applied = readFileSync(
        node.host.path(`${node.dataDir}/agent/zones/pods/${pod.metadata.uid}/zonecfg`),
        "utf8",
      );
      expect(applied.replace(/add (fs|attr\nset name="reddwarf.owner")\n.*?\nend\n/gs, "")).toBe(printed);
      expect(await kubectl("top", "pod", name)).toMatch(/\d+m +\d+Mi/);
      await node.remove(name);
    },
  );

  test("Linux images run as lx, each in a clone of its own, with their users, volumes and messages", async () => {
    await node.client.create(ConfigMaps, {
      metadata: { namespace: "default", name: "map" },
      data: { key: "value\n" },
    });
    const volumeMounts = [
      { name: "work", mountPath: "/var/run/it's $(a) dir" },
      { name: "work", mountPath: "/part", subPath: "below" },
      { name: "map", mountPath: "/etc/key", subPath: "key" },
    ];
    const linux = (name, script) => ({
      name,
      image: images.linux,
      command: ["sh", "-c", script],
      volumeMounts,
    });
    const report = `cat /run/it*/below/note /etc/key; id -u; id -G; ls /tmp; printf %s "$A"; echo bye >/dev/termination-log; exit 137`;
    const pod = await node.complete("many", {
      securityContext: { runAsUser: 1234, runAsGroup: 2345, supplementalGroups: [3456] },
      volumes: [
        { name: "work", emptyDir: {} },
        { name: "map", configMap: { name: "map" } },
      ],
      initContainers: [linux("first", "echo noted >/part/note; touch /tmp/mine")],
      containers: [
        { ...linux("main", report), env: [{ name: "A", value: HOSTILE }] },
        { name: "other", image: images.bare, command: ["/echo", HOSTILE] },
      ],
    });
    expect(await node.logs("many", "container=main")).toBe(`noted\nvalue\n1234\n2345 3456\n${HOSTILE}`);
    expect(await node.logs("many", "container=other")).toBe(`${HOSTILE}\n`);
    expect(pod.status.containerStatuses.map(({ state }) => state.terminated)).toMatchObject([
      { exitCode: 137, message: "bye\n" },
      { exitCode: 0 },
    ]);
    expect(node.host.inventory().filter((thing) => thing.endsWith("@image"))).toHaveLength(2);
    await node.remove("many");
  });

  test("the brand, by annotation or RuntimeClass, picks from an image for several systems", async () => {
    await node.client.create(RuntimeClasses, { metadata: { name: "linux" }, handler: "lx" });
    const containers = [{ name: "main", image: images.both, command: ["cat", "/which"] }];
    await Promise.all([
      node.complete("native", { containers }),
      node.complete("classed", { containers, runtimeClassName: "linux" }),
    ]);
    expect([await node.logs("native"), await node.logs("classed")]).toEqual(["illumos", "linux"]);
    await node.remove("native", "classed");
  });

  test("what a zone can't do is refused with the cause", async () => {
    const hostPath = `${node.cluster.directory}/a"; delete -F`;
    const withVolume = (volume, mount) => ({
      volumes: [{ name: "v", ...volume }],
      containers: [shell("true", { volumeMounts: [{ name: "v", mountPath: "/v", ...mount }] })],
    });
    const refusals = [
      [
        "wrong-os",
        { containers: [{ name: "main", image: images.linux }] },
        /image is for linux.*zone-brand: lx/,
      ],
      ["host-network", { hostNetwork: true, containers: [shell("true")] }, /a zone can't have hostNetwork/],
      [
        "read-only",
        { containers: [shell("true", { securityContext: { readOnlyRootFilesystem: true } })] },
        /can't honour readOnlyRootFilesystem/,
      ],
      [
        "quote",
        withVolume({ hostPath: { path: hostPath, type: "DirectoryOrCreate" } }),
        /a volume's path .*a quote/,
      ],
      ["newline", withVolume({ emptyDir: {} }, { mountPath: "/a\nb" }), /mountPath .*control character/],
      [
        "escape",
        {
          ...withVolume({ emptyDir: {} }, { subPath: "link" }),
          initContainers: [
            shell("ln -s /etc /v/link", { name: "first", volumeMounts: [{ name: "v", mountPath: "/v" }] }),
          ],
        },
        /subPath for \/v reaches outside/,
      ],
    ];
    for (const [name, spec, cause] of refusals) {
      await node.create(name, spec, branded("reddwarf"));
      await node.event(name, cause);
      await node.remove(name);
    }
  }, 120_000);

  test("a failed command is in the Events and is tried again, and a zone that is halted comes back", async () => {
    void node.host.inject(/^zoneadm .* boot$/, "fail");
    await node.run("unlucky", { containers: [shell(IDLE)] });
    await node.event("unlucky", /FailedCreatePodSandBox: zoneadm -z rw-default-unlucky-\w+ boot: \S/);
    await node.host.sh(`zoneadm -z ${node.zoneOf("unlucky")} halt`);
    const pod = await node.until("unlucky", (pod) => mainOf(pod).restartCount === 1 && isPodReady(pod));
    expect(mainOf(pod).lastState.terminated.exitCode).toBe(137);
    await node.remove("unlucky");
  });

  test("a bhyve pod boots a clone of its image's disk, and stops", async () => {
    const resources = {
      limits: { cpu: "1500m", memory: "512Mi" },
      requests: { cpu: "100m", memory: "64Mi" },
    };
    await node.create(
      "machine",
      { containers: [{ name: "main", image: images.disk, resources }] },
      branded("bhyve"),
    );
    await node.until("machine", isPodReady);
    const zone = node.zoneOf("machine");
    const attrs = node.host.configOf(zone).resources.filter(({ type }) => type === "attr");
    const settings = Object.fromEntries(attrs.map(({ properties: { name, value } }) => [name, value]));
    expect(settings).toMatchObject({ vcpus: "2", ram: "512M" });
    expect(await node.host.sh(`head -c 4 /dev/zvol/rdsk/${settings.bootdisk}`)).toBe("boot");
    await node.delete("machine");
    await node.gone("machine");
    expect(node.host.calls.map(({ line }) => line)).toContain(`zoneadm -z ${zone} shutdown`);
    expect(node.host.inventory().filter((thing) => thing.includes(zone))).toEqual([]);
  });

  test("reset leaves neither a pod's zone nor an image's dataset", async () => {
    await node.run("last", { containers: [{ ...shell(IDLE), image: images.linux }] });
    const ours = () => node.host.inventory().filter((thing) => /rw-default-|\/images\//.test(thing));
    expect(ours().join()).toMatch(/@image/);
    await node.agent.stop();
    expect(await node.reddwarf("reset", "--yes", "--data-dir", node.dataDir)).toMatchObject({ code: 0 });
    expect(ours()).toEqual([]);
  });
});
