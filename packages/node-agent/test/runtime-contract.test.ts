// Every runtime passes the checks of src/doctor/contract, as far as the features that it declares.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describeWith, scratchDirectory, until } from "@reddwarf/testing";
import { Bench } from "../src/doctor/contract/bench";
import { checksFor } from "../src/doctor/contract/checks";
import { RUNTIMES } from "../src/runtimes/registry";
import { leftovers, quiet, RUNC } from "./test-node";

const CONTRACTS = [
  { name: "simulated", needs: [], features: ["network"] },
  { name: "process", needs: ["script", "busybox"], features: ["processes", "terminal"] },
  {
    name: "runc",
    needs: [...RUNC, "script", "busybox"],
    features: ["processes", "limits", "users", "isolation", "confinement", "network", "terminal"],
  },
];

for (const { name, needs, features } of CONTRACTS) {
  describeWith(needs, `the ${name} runtime`, () => {
    let scratch;
    beforeAll(() => (scratch = scratchDirectory()));
    afterAll(() => rmSync(scratch, { recursive: true }));

    const declaration = {
      title: "declares its features",
      run: ({ runtime }) => expect([...runtime.features]).toEqual(features),
    };

    for (const check of [declaration, ...checksFor({ name, features })]) {
      test(check.title, async () => {
        const directory = join(scratch, "it's a: $(path)");
        const open = (signal) => RUNTIMES[name]({ directory, logger: quiet, signal });
        await Bench.run(check, { open, scratch, brand: "reddwarf", signal: new AbortController().signal });
        if (features.includes("processes")) await until(() => expect(leftovers(directory)).toEqual([]));
      });
    }
  });
}
