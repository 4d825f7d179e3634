import { colonFields, linesOf, run } from "./run";

export type ZoneState =
  "configured" | "incomplete" | "installed" | "ready" | "running" | "shutting_down" | "down" | "mounted";

export interface Zone {
  /** Only from `ready` on, and another after each boot. */
  readonly id: number | undefined;
  readonly name: string;
  readonly state: ZoneState;
  readonly zonepath: string;
  readonly brand: string;
}

const BOOT_MS_MAX = 120_000;
const INSTALL_MS_MAX = 600_000;
/** zoneadm pastes zonepaths and the arguments of `install` into a shell command, unquoted. */
const SAFE_FOR_ZONEADM = /^[\w./:@-]+$/;

/** In any state, and without the global zone. */
export async function list(): Promise<Zone[]> {
  return (await linesOf(["zoneadm", "list", "-cp"]))
    .map(colonFields)
    .map(([id = "", name = "", state, zonepath = "", , brand = ""]) => ({
      id: id === "-" ? undefined : Number(id),
      name,
      state: state as ZoneState,
      zonepath,
      brand,
    }))
    .filter(({ name }) => name !== "global");
}

/** From the whole list, since asking for one zone fails alike when it is missing and when zoneadm is broken. */
export async function find(name: string): Promise<Zone | undefined> {
  return (await list()).find((zone) => zone.name === name);
}

export async function install(name: string, args: readonly string[] = [], timeoutMs = INSTALL_MS_MAX) {
  const unsafe = args.find((arg) => !SAFE_FOR_ZONEADM.test(arg));
  if (unsafe !== undefined) throw new Error(`zoneadm install can't be given ${JSON.stringify(unsafe)}`);
  await run(["zoneadm", "-z", name, "install", ...args], { timeoutMs });
}

export async function clone(name: string, source: string): Promise<void> {
  await run(["zoneadm", "-z", name, "clone", source], { timeoutMs: INSTALL_MS_MAX });
}

/** Returns as soon as init is started. Succeeds without booting a zone that is still shutting down. */
export async function boot(name: string): Promise<void> {
  await run(["zoneadm", "-z", name, "boot"], { timeoutMs: BOOT_MS_MAX });
}

/** Asks the zone to stop, which for a virtual machine is its power button. */
export async function shutdown(name: string): Promise<void> {
  await run(["zoneadm", "-z", name, "shutdown"], { timeoutMs: INSTALL_MS_MAX });
}

export async function halt(name: string): Promise<void> {
  await run(["zoneadm", "-z", name, "halt"], { timeoutMs: BOOT_MS_MAX });
}

export async function uninstall(name: string): Promise<void> {
  await run(["zoneadm", "-z", name, "uninstall", "-F"], { timeoutMs: INSTALL_MS_MAX });
}
