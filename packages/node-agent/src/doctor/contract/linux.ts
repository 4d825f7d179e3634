// What the runtimes of Linux promise in its own terms: cgroups, capabilities, namespaces and overlayfs.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { copyFile, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { findTool } from "../../host/programs";
import type { Confinement, ContainerSpec } from "../../runtimes/runtime";
import { assertExit, USUAL_CONFINEMENT } from "./bench";
import type { Check } from "./check";

export const LINUX_CHECKS: readonly Check[] = [
  {
    title: "ends a container whose supervisor is killed",
    runtimes: ["process", "runc"],
    async run(bench) {
      const container = await bench.idle();
      assert.ok("pid" in container);
      const status = `/proc/${String(container.pid)}/status`;
      const supervisor = Number(/^PPid:\s*(\d+)/m.exec(await readFile(status, "utf8"))?.[1]);
      assert.ok(supervisor > 1, "the container has no supervisor");
      process.kill(supervisor, "SIGKILL");
      await assertExit(container, 137, "ContainerStatusUnknown");
      await bench.until(() => assert.ok(!existsSync(status), "the container still runs"));
    },
  },
  {
    title: "kills a container that passes its memory limit",
    runtimes: ["runc"],
    async run(bench) {
      const resources = { cpuRequestMillis: 0, memoryLimitBytes: 16 * 2 ** 20, oomScoreAdjustment: 0 };
      // A fixed amount, so that a host whose limits don't work isn't filled.
      const script = "exec dd if=/dev/zero of=/dev/null bs=128M count=1";
      await assertExit(await bench.start(script, { resources }), 137, "OOMKilled");
    },
  },
  {
    title: "sets the CPU limit and weight, and limits processes",
    runtimes: ["runc"],
    async run(bench) {
      const resources = { cpuRequestMillis: 250, cpuLimitMillis: 500, oomScoreAdjustment: 0 };
      const script =
        "cd /sys/fs/cgroup; cat cpu.max cpu.weight cpu/cpu.cfs_quota_us cpu/cpu.shares 2>/dev/null";
      assert.match(await bench.outputOf(script, { resources }), /^50000( 100000)?\n(256|10|35)\n$/);
      assert.match(await bench.outputOf("for i in $(seq 120); do sleep 1000 & done; echo unlimited"), /fork/);
    },
  },
  {
    title: "gives a user further groups, and no capabilities",
    runtimes: ["runc"],
    async run(bench) {
      const user = { uid: 1234, gid: 2345, groups: [3456] };
      const output = await bench.outputOf("id -G; grep CapEff /proc/self/status", { user });
      assert.equal(output, "2345 3456\nCapEff:\t0000000000000000\n");
    },
  },
  {
    title: "hides the host's processes and keys, and keeps its /usr read-only",
    runtimes: ["runc"],
    async run(bench) {
      const script =
        "echo $$; [ -e /etc/shadow ] || [ -w /usr ] || [ -w /proc/sys/kernel/panic ] || echo safe; cat /proc/keys | wc -c";
      assert.equal(await bench.outputOf(script), "1\nsafe\n0\n");
    },
  },
  {
    title: "confines as asked",
    runtimes: ["runc"],
    async run(bench) {
      const script =
        "grep -E '^(CapBnd|NoNewPrivs|Seccomp):' /proc/self/status | cut -f2; touch /a && echo wrote; unshare -U true && echo unshared";
      const strict: Confinement = {
        privileged: false,
        capabilities: { drop: ["ALL"], add: ["CHOWN", "cap_kill"] },
        readOnlyRoot: true,
        noNewPrivileges: true,
        seccomp: "default",
      };
      const confined = await bench.outputOf(`exec 2>&-; ${script}`, { confinement: strict });
      assert.equal(confined, "0000000000000021\n1\n2\n");
      assert.match(await bench.outputOf(script), /^00000000a80425fb\n.*wrote/s);
      const confinement = { ...USUAL_CONFINEMENT, privileged: true };
      const privileged = await bench.outputOf("mount -t tmpfs none /tmp && echo mounted", { confinement });
      assert.equal(privileged, "mounted\n");
    },
  },
  {
    title: "stacks layers, and reads the termination message",
    runtimes: ["runc"],
    programs: ["busybox"],
    async run(bench) {
      const [lower, upper] = await Promise.all([bench.directory(), bench.directory()]);
      await writeFile(join(lower, "which"), "lower\n");
      await writeFile(join(upper, "which"), "upper\n");
      await copyFile(findTool("busybox") ?? "", join(lower, "busybox"));
      const script = "read a </which; echo $a; echo new >/which; echo last words >/message";
      const spec: Partial<ContainerSpec> = {
        command: ["/busybox", "sh", "-c", script],
        root: { kind: "image", layers: [lower, upper], copyTo: () => assert.fail("the image is copied") },
        terminationMessagePath: "/message",
      };
      assert.equal(await bench.outputOf("", spec), "last words\nupper\n");
      assert.equal(await readFile(join(upper, "which"), "utf8"), "upper\n");
    },
  },
  {
    title: "shares a sandbox's memory, and its processes if asked",
    runtimes: ["runc"],
    async run(bench) {
      const sysctls = { "net.ipv4.tcp_fin_timeout": "17" };
      const within = await bench.createSandbox({ processNamespace: "pod", sysctls });
      await bench.outputOf("echo shared >/dev/shm/a", {}, within);
      await bench.idle({}, within);
      const script =
        "cat /dev/shm/a /proc/sys/net/ipv4/tcp_fin_timeout; grep -l 'echo u[p]' /proc/[0-9]*/cmdline | wc -l";
      assert.match(await bench.outputOf(script, {}, within), /^shared\n17\n[1-9]\n$/);
    },
  },
];
