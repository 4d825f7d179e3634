import type { Plugin } from "./plugin";

/** Counting `pods` spreads those that request nothing. */
const RESOURCES = ["cpu", "memory", "pods"];

/** Prefers the node with the largest share left free once the pod is on it. */
export const leastAllocated: Plugin = {
  name: "LeastAllocated",

  scoreFor({ requests }) {
    const requested = new Map(requests);
    const wanted = RESOURCES.map((name) => ({ name, amount: requested.get(name) ?? 0 }));
    return ({ allocatable, load }) => {
      let freeShares = 0;
      for (const { name, amount } of wanted) {
        const total = allocatable.get(name);
        const used = load.requested(name) + amount;
        if (used < total) freeShares += 1 - used / total;
      }
      return freeShares / wanted.length;
    };
  },
};
