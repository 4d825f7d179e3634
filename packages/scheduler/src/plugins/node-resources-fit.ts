import { FITS, type Plugin } from "./plugin";

/** Every resource that the pod requests, extended ones too, and the node's limit on pods. */
export const nodeResourcesFit: Plugin = {
  name: "NodeResourcesFit",

  filterFor:
    ({ requests }) =>
    ({ allocatable, load }) => {
      const lacking = requests.filter(
        ([name, amount]) => amount > allocatable.get(name) - load.requested(name),
      );
      if (lacking.length === 0) return FITS;
      const isTooSmall = lacking.some(([name, amount]) => amount > allocatable.get(name));
      return {
        kind: isTooSmall ? "unresolvable" : "unschedulable",
        reasons: lacking.map(([name]) => (name === "pods" ? "Too many pods" : `Insufficient ${name}`)),
      };
    },
};
