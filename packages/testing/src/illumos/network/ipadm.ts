import { isIPv4 } from "node:net";
import { type Call, Failure, getopt, NotSimulated, type Options, simulated } from "../call";
import type { Command } from "../machine";
import { printColumns } from "./columns";
import type { Network } from "./network";

type Subcommand = (network: Network, name: string, options: Options, call: Call) => unknown;

const SUBCOMMANDS: Record<string, [Subcommand, string]> = {
  "create-if": [createInterface, "t"],
  "delete-if": [deleteInterface, ""],
  "create-addr": [createAddress, "tT:a:"],
  "delete-addr": [deleteAddress, ""],
  "show-if": [showInterfaces, "po:"],
  "show-addr": [showAddresses, "po:"],
  "set-prop": [setProperty, "tp:"],
  "show-prop": [showProperty, "co:p:"],
};

export const ipadm: Command = (machine, call) => {
  const [subcommand, letters] = simulated(SUBCOMMANDS, call.args[0], "ipadm");
  const options = getopt(call.args.slice(1), letters, 1);
  return machine.exclusively("ipadm", async () => {
    await subcommand(machine.network, options.operands[0] ?? "", options, call);
  });
};

const ON_TEMPORARY = "Persistent operation on temporary object";

function createInterface({ links, interfaces }: Network, name: string, options: Options): void {
  const refusal = (why: string) => new Failure(`ipadm: Could not create ${name} : ${why}`);
  const link = links.get(name);
  if (interfaces.has(name)) throw refusal("Interface already exists");
  if (!link || link.kind === "etherstub" || link.zone !== undefined)
    throw refusal("Could not open DLPI link");
  if (link.isTemporary && !options.has("t")) throw refusal(ON_TEMPORARY);
  interfaces.set(name, { isTemporary: options.has("t") });
}

async function deleteInterface(network: Network, name: string): Promise<void> {
  if (!network.interfaces.delete(name))
    throw new Failure(`ipadm: Could not delete ${name}: Interface does not exist`);
  for (const object of network.addresses.keys())
    if (object.startsWith(`${name}/`)) await deleteAddress(network, object);
}

async function createAddress(network: Network, object: string, options: Options): Promise<void> {
  const refusal = (why: string) => new Failure(`ipadm: Could not create address: ${why}`);
  if (options.get("T") !== "static") throw new NotSimulated("an address that is not static");
  const [, name] = /^(\w+)\/[A-Za-z][A-Za-z0-9]{0,31}$/.exec(object) ?? [];
  const [, address = "", length] = /^(?:local=)?(.*)\/(\d+)$/.exec(options.get("a") ?? "") ?? [];
  if (name === undefined) throw refusal("Invalid argument provided");
  if (!isIPv4(address) || Number(length) > 32) throw refusal("Invalid address");
  const parent = network.interfaces.get(name);
  if (!parent) throw refusal("Interface does not exist");
  if (parent.isTemporary && !options.has("t")) throw refusal(ON_TEMPORARY);
  if (network.addresses.has(object)) throw refusal("Address object already exists");
  if ([...network.addresses.values()].some(({ cidr }) => cidr.startsWith(`${address}/`)))
    throw refusal("Can't assign requested address");
  const siblings = [...network.addresses.keys()].filter((other) => other.startsWith(`${name}/`));
  if (siblings.length >= network.addressesPerInterface) throw refusal("Insufficient memory");
  const cidr = `${address}/${String(length)}`;
  network.addresses.set(object, { cidr, isTemporary: options.has("t") });
  await network.setAddress(name, "add", cidr);
}

async function deleteAddress(network: Network, object: string): Promise<void> {
  const address = network.addresses.get(object);
  if (!address) throw new Failure("ipadm: could not delete address: Object not found");
  network.addresses.delete(object);
  await network.setAddress(object.replace(/\/.*/, ""), "del", address.cidr);
}

function showInterfaces({ interfaces }: Network, name: string, options: Options, call: Call): void {
  if (name && !interfaces.has(name))
    throw new Failure("ipadm: Could not get interface(s): Interface does not exist");
  printColumns(
    call,
    options,
    (name ? [name] : [...interfaces.keys()]).map((ifname) => ({ ifname, state: "ok" })),
  );
}

function showAddresses({ addresses }: Network, name: string, options: Options, call: Call): void {
  const rows = [...addresses]
    .filter(([object]) => !name || object === name || (name.endsWith("/") && object.startsWith(name)))
    .map(([addrobj, { cidr }]) => ({ addrobj, type: "static", state: "ok", addr: cidr }));
  if (rows.length === 0) throw new Failure("ipadm: Address object not found");
  printColumns(call, options, rows);
}

async function setProperty(network: Network, protocol: string, options: Options): Promise<void> {
  const { forwarding } = network;
  const count = Number(/^_addrs_per_if=(\d+)$/.exec(options.get("p") ?? "")?.[1]);
  if (protocol === "ip" && options.has("t") && count >= 1 && count <= 8192) {
    network.addressesPerInterface = count;
    return;
  }
  const value = /^forwarding=(on|off)$/.exec(options.get("p") ?? "")?.[1];
  if (protocol !== "ipv4" || !value) throw new NotSimulated("a property other than IPv4's forwarding");
  forwarding.current = value;
  if (!options.has("t")) forwarding.persistent = value;
  await network.enforce();
}

function showProperty({ forwarding }: Network, protocol: string, options: Options, call: Call): void {
  const properties = { forwarding, hostmodel: { current: "weak" } };
  if (protocol !== "ipv4") throw new NotSimulated("a property other than IPv4's");
  printColumns(call, options, [simulated(properties, options.get("p"), "the property")]);
}
