import { randomBytes } from "node:crypto";
import { type Call, Failure, getopt, type Options, simulated } from "../call";
import type { Command } from "../machine";
import { printColumns } from "./columns";
import { isLinkName, type Link, type Network } from "./network";

type Subcommand = (network: Network, options: Options, call: Call) => unknown;

const SUBCOMMANDS: Record<string, [Subcommand, string]> = {
  "create-etherstub": [(network, options) => create(network, options, "etherstub"), "t"],
  "create-vnic": [(network, options) => create(network, options, "vnic"), "tl:m:"],
  "delete-etherstub": [(network, options) => remove(network, options, "etherstub"), "t"],
  "delete-vnic": [(network, options) => remove(network, options, "vnic"), "t"],
  "show-link": [(network, options, call) => show(network, options, call), "po:"],
  "show-phys": [(network, options, call) => show(network, options, call, "phys"), "po:"],
  "show-vnic": [(network, options, call) => show(network, options, call, "vnic"), "po:l:"],
  "show-etherstub": [showEtherstub, ""],
};

export const dladm: Command = async ({ network }, call) => {
  const [subcommand, letters] = simulated(SUBCOMMANDS, call.args[0], "dladm");
  await subcommand(network, getopt(call.args.slice(1), letters, 1), call);
};

const refusal = (message: string) => new Failure(`dladm: ${message}`);

function create({ links }: Network, options: Options, kind: Link["kind"]): void {
  const [name = ""] = options.operands;
  const over = options.get("l");
  const isTemporary = options.has("t");
  if (name.length > 31) throw refusal(`link name too long '${name}'`);
  if (!isLinkName(name)) throw refusal(`invalid link name '${name}'`);
  const failed = kind === "vnic" ? `vnic creation over ${String(over)} failed` : "etherstub creation failed";
  if (kind === "vnic") {
    const below = links.get(over ?? "");
    if (!below) throw refusal(`invalid link name '${over ?? ""}'`);
    if (below.kind === "vnic") throw refusal(`${failed}: invalid argument`);
    if (below.isTemporary && !isTemporary)
      throw refusal(`${failed}: persistent operation on temporary object`);
  }
  if (links.has(name)) throw refusal(`${failed}: object already exists`);
  const mac =
    options.get("m") ?? ["2:8:20", ...[...randomBytes(3)].map((byte) => byte.toString(16))].join(":");
  links.set(name, { name, kind, over, isTemporary, mac });
}

async function remove(
  network: Network,
  { operands: [name = ""] }: Options,
  kind: Link["kind"],
): Promise<void> {
  const { links, interfaces } = network;
  const link = links.get(name);
  if (!link) throw refusal(`invalid link name '${name}'`);
  if (link.kind !== kind) throw refusal(`'${name}' is not ${kind === "vnic" ? "a" : "an"} ${kind}`);
  if (
    link.zone !== undefined ||
    interfaces.has(name) ||
    [...links.values()].some(({ over }) => over === name)
  ) {
    throw refusal(`${kind} deletion failed: link busy`);
  }
  links.delete(name);
  await network.unplug(link);
}

function select({ links }: Network, options: Options, kind?: Link["kind"]): Link[] {
  const [name] = options.operands;
  const over = options.get("l");
  const noun = kind === "vnic" || kind === "etherstub" ? "vnic" : "link";
  if (name !== undefined && !links.has(name))
    throw refusal(`invalid ${noun} name '${name}': object not found`);
  if (over !== undefined && !links.has(over)) throw refusal(`invalid link name '${over}'`);
  return [...links.values()].filter(
    (link) =>
      (name ?? link.name) === link.name &&
      (kind ?? link.kind) === link.kind &&
      (over ?? link.over) === link.over,
  );
}

function show(network: Network, options: Options, call: Call, kind?: Link["kind"]): void {
  const rows = select(network, options, kind).map((link) => ({
    link: link.name,
    over: link.over ?? "",
    ...(kind === "vnic"
      ? { macaddress: link.mac }
      : { class: link.kind, state: link.kind === "etherstub" ? "unknown" : "up" }),
  }));
  printColumns(call, options, rows);
}

function showEtherstub(network: Network, options: Options, call: Call): void {
  const names = select(network, options, "etherstub").map(({ name }) => name);
  if (names.length > 0) call.print("LINK", ...names);
}
