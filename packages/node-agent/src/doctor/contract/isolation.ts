import assert from "node:assert/strict";
import { chmod, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Check } from "./check";

export const ISOLATION_CHECKS: readonly Check[] = [
  {
    title: "tells how much memory a container uses",
    feature: "limits",
    async run(bench) {
      const container = await bench.idle();
      await bench.until(async () => assert.ok((await container.usage?.())?.memoryBytes, "no use is told"));
    },
  },
  {
    title: "runs as the user and group asked for",
    feature: "users",
    async run(bench) {
      const user = { uid: 1234, gid: 2345, groups: [] };
      assert.equal(await bench.outputOf("id -u; id -g", { user }), "1234\n2345\n");
    },
  },
  {
    title: "hides the host's name and files",
    feature: "isolation",
    async run(bench) {
      const script = 'uname -n; [ -e "$0" ] || echo hidden';
      const command = ["sh", "-c", script, await bench.directory()];
      assert.equal(await bench.outputOf("", { command }), "pod\nhidden\n");
    },
  },
  {
    title: "mounts volumes, read-only if asked",
    feature: "isolation",
    async run(bench) {
      const [input, output] = await Promise.all([bench.directory(), bench.directory()]);
      await writeFile(join(input, "file"), "text\n");
      await chmod(output, 0o777);
      const mounts = [
        { source: input, target: "/in", readOnly: true },
        { source: output, target: "/out", readOnly: false },
      ];
      const within = await bench.createSandbox({ mounts });
      const script = "cat /in/file >/out/copy; (: >/in/new) 2>/dev/null || echo refused";
      assert.equal(await bench.outputOf(script, { mounts }, within), "refused\n");
      assert.equal(await readFile(join(output, "copy"), "utf8"), "text\n");
      assert.equal((await readdir(input)).join(), "file");
    },
  },
];
