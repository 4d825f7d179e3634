import { describeWith } from "@reddwarf/testing";
import { violationsIn } from "./checks";
import { NEEDS, runAndCheck } from "./harness/run";

describeWith(NEEDS, "a short run of the fault suite", () => {
  test("passes, and would not have with one event dropped", async () => {
    const history = await runAndCheck({ setup: "single", seed: "short", count: 8, isBrief: true });
    expect(history.faults).toHaveLength(8);

    history.watches.find(({ events }) => events.length > 1).events.shift();
    expect(violationsIn(history)).toHaveProperty("watchesComplete");
  }, 300_000);
});
