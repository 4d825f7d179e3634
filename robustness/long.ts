// pnpm test:robustness. docs/durability.md lists the variables.
import { randomInt } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { describeWith } from "@reddwarf/testing";
import { violationsIn } from "./checks";
import { SETUPS } from "./harness/cluster";
import { NEEDS, runAndCheck } from "./harness/run";
import { summarize } from "./harness/summary";

const { HISTORY, SETUP, SEED = String(randomInt(1e9)), FAULTS = "250", ONLY } = process.env;
if (SETUP && !(SETUP in SETUPS)) throw new Error(`SETUP must be one of ${Object.keys(SETUPS).join(", ")}`);
if (!/^[1-9]\d*$/.test(FAULTS)) throw new Error("FAULTS must be a whole number above zero");

const print = (lines) => process.stdout.write(`${lines.join("\n  ")}\n`);

if (HISTORY) {
  test(`${HISTORY} passes every check`, () => {
    const history = JSON.parse(readFileSync(HISTORY, "utf8"));
    print([HISTORY, ...summarize(history)]);
    expect(violationsIn(history)).toEqual({});
  });
} else {
  describeWith(NEEDS, `${FAULTS} faults from seed ${SEED}`, () => {
    test.each(SETUP ? [SETUP] : ["single", "replicated"])("%s", async (setup) => {
      const only = ONLY ? new RegExp(ONLY) : undefined;
      const history = await runAndCheck({ setup, seed: SEED, count: Number(FAULTS), only });
      print([`${setup}, seed ${SEED}`, ...summarize(history)]);
      expect(history.faults).toHaveLength(Number(FAULTS));
    });

    if (SETUP) return;
    test("without --redis-min-replicas, failovers are found to lose writes", async () => {
      const run = runAndCheck({ setup: "unguarded", seed: SEED, count: 3, only: /force failover/ });
      const failure = await run.catch((error) => error);
      expect(failure.message).toContain("noWriteLost");
      rmSync(failure.directory, { recursive: true });
    });
  });
}
