// What the zones runtime promises in illumos' own terms.
import assert from "node:assert/strict";
import { zoneConfigFor } from "@reddwarf/core";
import { kstat, zoneadm } from "../../runtimes/zones/commands";
import type { Check } from "./check";

export const ZONES_CHECKS: readonly Check[] = [
  {
    title: "has the kernel cap a pod's CPU and memory",
    runtimes: ["zones"],
    async run(bench) {
      const swapBytes = 2 ** 30;
      const caps = { cpuMillis: 1500, memoryBytes: swapBytes / 2 };
      const { spec } = await bench.createSandbox({ caps, swapBytes });
      const zone = await zoneadm.find(zoneConfigFor(spec).name);
      assert.ok(zone?.id, "zoneadm doesn't list the pod's zone as running");
      const found = (await kstat.read([`caps:${zone.id}::value`])).get(zone.id);
      const values = ["cpucaps", "swapresv"].map((kind) => Number(found?.get(`caps:${kind}:value`)));
      assert.deepEqual(values, [150, swapBytes]);
    },
  },
];
