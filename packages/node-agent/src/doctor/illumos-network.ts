import { findTool } from "../host/programs";
import { dladm, route } from "../runtimes/zones/commands";
import { linesOf } from "../runtimes/zones/commands/run";
import type { ZoneSettings } from "../runtimes/zones/flags";
import { attempt, type Finding, ok, problem, warning } from "./finding";

export async function stateOfService(name: string): Promise<string> {
  const command = ["svcprop", "-p", "restarter/state", `svc:/${name}:default`];
  const [state = "unknown"] = await linesOf(command).catch(() => ["not installed"]);
  return state;
}

export async function examineLinks({ physicalLink, etherstubName }: ZoneSettings): Promise<Finding[]> {
  const mend = "See whether this works: dladm show-link";
  if (physicalLink) {
    return [
      await attempt(mend, () => examinePhysicalLink(physicalLink)),
      warning(
        "Services and host ports are not served on a physical link",
        "To have them, leave out --physical-link.",
      ),
    ];
  }
  return [
    await attempt(mend, () => examineEtherstub(etherstubName)),
    await attempt("See whether this works: ipadm show-prop ipv4", examineForwarding),
    await examineIpFilter(),
    await attempt("See whether this works: netstat -rnv -f inet", examineRoutes),
    await attempt("See whether this works: ipadm show-prop ipv4", examineHostModel),
  ];
}

async function examinePhysicalLink(name: string): Promise<Finding> {
  const links = await dladm.links();
  const link = links.find((each) => each.name === name);
  if (link?.state === "down") return warning(`the link ${name} is down`, "Check its cable and its switch.");
  if (link && link.kind !== "vnic") return ok(`pods will be on the link ${name}`);
  const choices = links.filter(({ kind }) => kind === "phys" || kind === "aggr").map((each) => each.name);
  return problem(
    link ? `${name} is a VNIC, which can't carry others` : `this host has no link ${name}`,
    `Give another --physical-link. This host has: ${choices.join(", ") || "none"}`,
  );
}

async function examineEtherstub(name: string): Promise<Finding> {
  const kind = (await dladm.links()).find((link) => link.name === name)?.kind;
  if (!kind) return ok(`the agent will make the etherstub ${name}`);
  if (kind === "etherstub") return ok(`pods will be on the etherstub ${name}`);
  return problem(`the link ${name} is not an etherstub`, "Give another --etherstub-name.");
}

async function examineForwarding(): Promise<Finding> {
  const [value] = await linesOf(["ipadm", "show-prop", "-c", "-o", "current", "-p", "forwarding", "ipv4"]);
  return ok(value === "on" ? "IPv4 forwarding is on" : "the agent will turn on IPv4 forwarding");
}

async function examineRoutes(): Promise<Finding> {
  if ((await route.list()).length > 0) return ok("the routing table can be read, for routes to other nodes");
  return warning("netstat shows no route that the agent can read", "See: netstat -rnv -f inet");
}

/** The Services' addresses are on the gateway's link, and packets for an external IP come in on another. */
async function examineHostModel(): Promise<Finding> {
  const [model] = await linesOf(["ipadm", "show-prop", "-c", "-o", "current", "-p", "hostmodel", "ipv4"]);
  if (model !== "strong") return ok("the host accepts a Service's address on any link");
  return warning(
    "the strong host model may keep outside clients from a Service's external IPs",
    "Run: ipadm set-prop -p hostmodel=weak ipv4",
  );
}

async function examineIpFilter(): Promise<Finding> {
  const state = findTool("ipnat") ? await stateOfService("network/ipfilter") : "not installed";
  if (state === "online") return ok("IP Filter is online, for NAT");
  if (state === "disabled") return ok("the agent will enable IP Filter for NAT, which also loads /etc/ipf");
  return problem(
    `IP Filter, which NAT needs, is ${state}`,
    state === "not installed" ? "Run: pkg install network/ipfilter" : "See why: svcs -xv network/ipfilter",
  );
}
