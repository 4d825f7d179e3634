import { type HostPort, hostPortsClash, keyOf } from "@reddwarf/core";
import { FITS, type Plugin, unschedulable } from "./plugin";

export const nodePorts: Plugin = {
  name: "NodePorts",

  filterFor({ hostPorts }) {
    if (hostPorts.length === 0) return undefined;
    const isWanted = (held: HostPort) => hostPorts.some((wanted) => hostPortsClash(wanted, held));
    const taken = unschedulable("node(s) didn't have free ports for the requested pod ports", ({ load }) =>
      load.pods
        .flatMap((pod) =>
          pod.hostPorts.filter(isWanted).map(({ port, protocol }) => `${keyOf(pod)} has ${port}/${protocol}`),
        )
        .join(", "),
    );
    return ({ load }) => (load.hostPorts.some(isWanted) ? taken : FITS);
  },
};
