// The contract suite meets only the cgroup version of its host. This checks the files of v2 in a plain directory.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory } from "@reddwarf/testing";
import { Cgroups } from "../src/runtimes/runc/cgroups";

const root = scratchDirectory();
afterAll(() => rmSync(root, { recursive: true }));

test("on v2 a pod gets its controllers, weight and process limit, and an OOM kill is seen", async () => {
  const cgroups = new Cgroups(`cgroup2 ${root} cgroup2 rw,nsdelegate 0 0\n`, "owner", root);
  await cgroups.createPod({ uid: "pod", cpuRequestMillis: 1000, processesMax: 200 });
  const files = [
    "cgroup.subtree_control",
    "owner/cgroup.subtree_control",
    "owner/pod/cpu.weight",
    "owner/pod/pids.max",
  ];
  const controllers = "+cpu +memory +pids";
  expect(files.map((file) => readFileSync(join(root, file), "utf8"))).toEqual([
    controllers,
    controllers,
    "39",
    "200",
  ]);

  mkdirSync(join(root, "owner/pod/main"));
  for (const kills of [0, 2]) {
    writeFileSync(join(root, "owner/pod/main/memory.events"), `max 7\noom 1\noom_kill ${kills}\n`);
    expect(await cgroups.hasSeenOomKill("pod", "main")).toBe(kills > 0);
  }
});

test("on v2 processes in the root are in the way only inside a container", () => {
  const cgroups = new Cgroups(`cgroup2 ${root} cgroup2 rw 0 0\n`, "owner", root);
  writeFileSync(join(root, "cgroup.procs"), "1\n");
  expect(cgroups.isRootOccupied).toBe(false);
  writeFileSync(join(root, "cgroup.type"), "domain\n");
  expect(cgroups.isRootOccupied).toBe(true);
  writeFileSync(join(root, "cgroup.procs"), "");
  expect(cgroups.isRootOccupied).toBe(false);
});

test("a v1 host that lacks a controller is refused", () => {
  const mounts = ["cpu,cpuacct", "pids"].map((name) => `cgroup ${root}/${name} cgroup rw,${name} 0 0`);
  expect(() => new Cgroups(mounts.join("\n"), "owner", root)).toThrow(/needs the memory cgroup controller/);
});
