import { scoredOf, shareTaken } from "./node-resources-fit";
import type { Plugin } from "./plugin";

/** Prefers a node whose resources would be equally used, so that none is stranded for lack of another. */
export const nodeResourcesBalancedAllocation: Plugin = {
  name: "NodeResourcesBalancedAllocation",

  scoreFor(needs, { NodeResourcesBalancedAllocation: { resources } }) {
    const wanted = scoredOf(resources, needs);
    // Pods that change no balance would all pile up on the node that has the best.
    if (wanted.every(({ amount }) => amount === 0)) return undefined;
    return (node) => {
      let count = 0;
      let sum = 0;
      let squares = 0;
      for (const { name, amount } of wanted) {
        const share = shareTaken(node, name, amount);
        if (share === undefined) continue;
        count++;
        sum += share;
        squares += share * share;
      }
      const variance = count > 1 ? squares / count - (sum / count) ** 2 : 0;
      return 1 - Math.sqrt(Math.max(variance, 0));
    };
  },
};
