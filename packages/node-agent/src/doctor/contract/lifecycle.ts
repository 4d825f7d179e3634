import assert from "node:assert/strict";
import { STANDARD_PATH } from "../../host/programs";
import { readLog } from "../../logs/read-log";
import { assertExit, IDENTITY } from "./bench";
import type { Check } from "./check";

export const LIFECYCLE_CHECKS: readonly Check[] = [
  {
    title: "stops a container by its signal, or kills it",
    async run(bench) {
      const [polite, killed] = await Promise.all([bench.idle(), bench.idle()]);
      assert.equal(polite.exit, undefined);
      polite.signal("SIGTERM");
      killed.signal("SIGKILL");
      await assertExit(polite, 0, "Completed");
      await assertExit(killed, 137, "Error");
    },
  },
  {
    title: "gives a later agent its containers, and forgets those that were removed",
    async run(bench) {
      const [kept, removed] = await Promise.all([bench.idle(), bench.idle()]);
      removed.signal("SIGKILL");
      await removed.exited;
      await removed.remove();
      const { sandbox, container } = await bench.recover();
      assert.equal(JSON.stringify(sandbox.spec), JSON.stringify(bench.sandbox.spec));
      assert.deepEqual([sandbox.isRunning, sandbox.recovered.length], [true, 1]);
      assert.deepEqual(
        [container.id, { ...container.identity }, container.startedAtMs, container.exit],
        [kept.id, IDENTITY, kept.startedAtMs, undefined],
      );
      container.signal("SIGTERM");
      await assertExit(container, 0, "Completed");
    },
  },
  {
    title: "keeps exits when it halts, and may be halted and destroyed twice",
    async run(bench) {
      await bench.idle();
      await bench.sandbox.halt();
      await bench.sandbox.halt();
      const { sandbox, container } = await bench.recover();
      assert.equal(sandbox.isRunning, false);
      assert.equal(container.exit?.code, 137);
      await sandbox.destroy();
      await sandbox.destroy();
    },
  },
  {
    title: "passes arguments and variables as they are, and keeps the exit code and the log",
    feature: "processes",
    async run(bench) {
      const container = await bench.start("", {
        command: ["sh", "-c", 'printf "%s|%s|" "$0" "$A"; pwd; exit 7', "a 'b' $c"],
        env: { PATH: STANDARD_PATH, A: "x\ny" },
        workingDirectory: "/usr",
      });
      await assertExit(container, 7, "Error");
      assert.equal(await bench.logOf(container), "a 'b' $c|x\ny|/usr\n");
    },
  },
  {
    title: "says why a command can't be started",
    feature: "processes",
    async run(bench) {
      const { exit } = await bench.start("", { command: ["no-such-program"] });
      assert.deepEqual([exit?.code, exit?.reason], [128, "StartError"]);
      assert.match(exit?.message ?? "", /^[^\\{]*no-such-program.*not found/);
    },
  },
  {
    title: "keeps the log and the exit code while no agent runs",
    feature: "processes",
    async run(bench) {
      const started = await bench.start("trap 'echo bye; exit 9' TERM; echo up; sleep 1000 & wait");
      await bench.printed(started, "up\n");
      bench.stopAgent();
      started.signal("SIGTERM");
      const found = await bench.until(async () => {
        const { container } = await bench.recover();
        assert.ok(container.exit, "the container still runs");
        return container;
      });
      await assertExit(found, 9, "Error");
      assert.equal(await bench.logOf(found), "up\nbye\n");
    },
  },
  {
    title: "bounds the log, and follows it through a rotation",
    feature: "processes",
    async run(bench) {
      const flood = String.raw`dd if=/dev/zero bs=100000 count=120 2>/dev/null | tr "\000" x; echo; echo last`;
      const container = await bench.start(`trap '${flood}; exit' TERM; echo up; sleep 1000 & wait`);
      let followed = "";
      for await (const part of readLog(container, { follow: true }, bench.signal)) {
        followed += part.toString();
        if (followed === "up\n") container.signal("SIGTERM");
      }
      assert.equal(followed.length, "up\n\nlast\n".length + 12_000_000);
      const { length } = await bench.logOf(container);
      assert.ok(length < 3_000_000, `the log still holds ${length} bytes`);
    },
  },
];
