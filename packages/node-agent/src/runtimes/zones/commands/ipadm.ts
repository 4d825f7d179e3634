// All is temporary, as are the links below it.
import { colonFields, linesOf, run, runUnless } from "./run";

export interface Address {
  /** `<link>/<tag>` */
  readonly object: string;
  /** With its prefix length: `10.88.0.1/24`. */
  readonly cidr: string;
}

export const addressIn = (cidr: string) => cidr.replace(/\/.*/, "");

export function interfaces(): Promise<string[]> {
  return linesOf(["ipadm", "show-if", "-p", "-o", "ifname"]);
}

export async function addresses(): Promise<Address[]> {
  const rows = (await linesOf(["ipadm", "show-addr", "-p", "-o", "addrobj,addr"])).map(colonFields);
  return rows.map(([object = "", cidr = ""]) => ({ object, cidr }));
}

export function ensureInterface(link: string): Promise<void> {
  return runUnless(async () => (await interfaces()).includes(link), ["ipadm", "create-if", "-t", link]);
}

export function ensureAddress({ object, cidr }: Address): Promise<void> {
  const exists = async () => (await addresses()).some((each) => each.object === object && each.cidr === cidr);
  return runUnless(exists, ["ipadm", "create-addr", "-t", "-T", "static", "-a", cidr, object]);
}

export function removeAddress(object: string): Promise<void> {
  const isGone = async () => !(await addresses()).some((each) => each.object === object);
  return runUnless(isGone, ["ipadm", "delete-addr", object]);
}

/** With its addresses. */
export function removeInterface(link: string): Promise<void> {
  return runUnless(async () => !(await interfaces()).includes(link), ["ipadm", "delete-if", link]);
}

/** On each interface. */
export async function allowMostAddresses(): Promise<void> {
  await run(["ipadm", "set-prop", "-t", "-p", "_addrs_per_if=8192", "ip"]);
}

export async function enableForwarding(): Promise<void> {
  await run(["ipadm", "set-prop", "-t", "-p", "forwarding=on", "ipv4"]);
}
