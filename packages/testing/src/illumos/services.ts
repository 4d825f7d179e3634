// Of SMF: IP Filter and IPv4 forwarding in the global zone, and the milestones of other zones.
import { Failure, getopt, NotSimulated } from "./call";
import type { Command, Machine } from "./machine";

const shortName = (fmri: string) => fmri.replace(/:default$/, "").replace(/.*\//, "");

export const svcadm: Command = ({ network }, call) => {
  const [verb, ...args] = call.args;
  const options = getopt(args, "rst", 1);
  if ((verb !== "enable" && verb !== "disable") || shortName(options.operands[0] ?? "") !== "ipfilter") {
    throw new NotSimulated(`svcadm ${call.args.join(" ")}`);
  }
  const isOn = verb === "enable";
  // The service loads its own file, and flushes all other rules as it does.
  if (network.ipfilter.current !== isOn) network.natRules = [];
  network.ipfilter.current = isOn;
  if (!options.has("t")) network.ipfilter.persistent = isOn;
};

function stateOf({ network, zones, global }: Machine, fmri: string, zoneName: string | undefined): string {
  if (zoneName === undefined && shortName(fmri) === "ipfilter")
    return network.ipfilter.current ? "online" : "disabled";
  if (zoneName === undefined && shortName(fmri) === "zones") return "online";
  if (zoneName === undefined && shortName(fmri) === "rcap") return "disabled";
  if (zoneName === undefined || !/milestone\/(single|multi)-user/.test(fmri))
    throw new NotSimulated(`the service ${fmri}`);
  const zone = zones.get(zoneName);
  if (zone?.state !== "running" || !global.exists(`${zone.root}/etc/svc/volatile/single-user`)) {
    throw new Failure("Could not connect to configuration repository: repository server unavailable.");
  }
  return global.exists(`${zone.root}/etc/svc/volatile/${shortName(fmri)}`) ? "online" : "offline";
}

export const svcprop: Command = (machine, call) => {
  const options = getopt(call.args, "z:p:", 1);
  if (options.get("p") !== "restarter/state") throw new NotSimulated("a property other than restarter/state");
  call.print(stateOf(machine, options.operands[0] ?? "", options.get("z")));
};

export const svcs: Command = (machine, call) => {
  const options = getopt(call.args, "Hz:o:", 1);
  if (!options.has("H") || options.get("o") !== "state") throw new NotSimulated("svcs without -H -o state");
  call.print(stateOf(machine, options.operands[0] ?? "", options.get("z")));
};

export const routeadm: Command = ({ network: { forwarding } }, call) => {
  const options = getopt(call.args, "ue:d:", 0);
  if ([...options.all("e"), ...options.all("d")].some((name) => name !== "ipv4-forwarding")) {
    throw new NotSimulated("routing other than ipv4-forwarding");
  }
  if (options.has("e") || options.has("d")) forwarding.persistent = options.has("e") ? "on" : "off";
  if (options.has("u")) forwarding.current = forwarding.persistent;
};
