import type { HostPort } from "../pod-shape";
import { FITS, type Plugin, type Verdict } from "./plugin";

const TAKEN: Verdict = {
  kind: "unschedulable",
  reasons: ["node(s) didn't have free ports for the requested pod ports"],
};

export const nodePorts: Plugin = {
  name: "NodePorts",

  filterFor({ hostPorts }) {
    if (hostPorts.length === 0) return undefined;
    const isWanted = (held: HostPort) => hostPorts.some((wanted) => clash(wanted, held));
    return ({ load }) => (load.hostPorts.some(isWanted) ? TAKEN : FITS);
  },
};

function clash(a: HostPort, b: HostPort): boolean {
  return (
    a.port === b.port && a.protocol === b.protocol && (!a.address || !b.address || a.address === b.address)
  );
}
