// Links are temporary: the agent makes them again after the host restarts, and a host without it has none.
import { colonFields, linesOf, runUnless } from "./run";

export interface Link {
  readonly name: string;
  /** `phys`, `aggr`, `vnic`, `etherstub` and so on. */
  readonly kind: string;
  readonly state: string;
}

export interface Vnic {
  readonly name: string;
  readonly over: string;
}

export async function links(): Promise<Link[]> {
  const rows = (await linesOf(["dladm", "show-link", "-p", "-o", "link,class,state"])).map(colonFields);
  return rows.map(([name = "", kind = "", state = ""]) => ({ name, kind, state }));
}

export async function vnics(): Promise<Vnic[]> {
  const rows = (await linesOf(["dladm", "show-vnic", "-p", "-o", "link,over"])).map(colonFields);
  return rows.map(([name = "", over = ""]) => ({ name, over }));
}

export function ensureEtherstub(name: string): Promise<void> {
  const exists = async () => (await links()).some((link) => link.name === name && link.kind === "etherstub");
  return runUnless(exists, ["dladm", "create-etherstub", "-t", name]);
}

export function ensureVnic({ name, over }: Vnic): Promise<void> {
  const exists = async () => (await vnics()).some((vnic) => vnic.name === name && vnic.over === over);
  return runUnless(exists, ["dladm", "create-vnic", "-t", "-l", over, name]);
}

export function removeVnic(name: string): Promise<void> {
  const isGone = async () => !(await vnics()).some((vnic) => vnic.name === name);
  return runUnless(isGone, ["dladm", "delete-vnic", "-t", name]);
}

export function removeEtherstub(name: string): Promise<void> {
  const isGone = async () => !(await links()).some((link) => link.name === name);
  return runUnless(isGone, ["dladm", "delete-etherstub", "-t", name]);
}
