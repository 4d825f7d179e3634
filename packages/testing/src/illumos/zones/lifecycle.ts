// zoneadmd's part: from installed to running and back.
import { Program } from "../../program";
import { type Call, Failure } from "../call";
import { BUSYBOX, PATH, quote } from "../global-zone";
import type { Machine } from "../machine";
import { type Brand, loadBrand, runHook } from "./brand";
import { attrOf, refuseIf, resourcesOf } from "./config";
import { checkNoMounts, claimLinks, mountAll, PROC_TYPES, releaseLinks, unmountAll } from "./platform";
import type { Zone } from "./zone";

const STATE_NUMBERS: Record<string, number> = {
  installed: 2,
  ready: 3,
  running: 4,
  shutting_down: 5,
  down: 6,
};
const ACTION_NUMBERS = { ready: 0, boot: 1, halt: 4 };

/** Linux's capabilities that no zone has, and those that depend on one of the brand's privileges. */
const NEVER = ["mknod", "sys_module", "sys_rawio", "sys_time", "sys_boot"];
const BY_PRIVILEGE = { proc_setid: ["setuid", "setgid"], file_chown: ["chown"], proc_owner: ["kill"] };

/** The start of a command line that confines the rest to the zone's root. */
export function confined(
  zone: Zone,
  { privileges }: Brand,
  environment: Record<string, string>,
  directory = "/",
): string[] {
  const has = (name: string) => privileges.some((each) => each.name === name && each.set !== "prohibited");
  const lacking = Object.entries(BY_PRIVILEGE).flatMap(([name, capabilities]) =>
    has(name) ? [] : capabilities,
  );
  return [
    ...["/usr/bin/setpriv", "--bounding-set", [...NEVER, ...lacking].map((name) => `-${name}`).join()],
    ...[BUSYBOX, "env", "-i", ...Object.entries(environment).map((pair) => pair.join("="))],
    ...["/usr/bin/unshare", `--root=${zone.root}`, `--wd=${directory}`],
  ];
}

async function change(
  machine: Machine,
  call: Call,
  zone: Zone,
  action: keyof typeof ACTION_NUMBERS,
  work: (brand: Brand) => Promise<void>,
): Promise<void> {
  const brand = loadBrand(machine, zone.brand);
  const numbers = ` ${String(STATE_NUMBERS[zone.state])} ${ACTION_NUMBERS[action]}`;
  const hook = async (name: string) =>
    refuseIf(
      (await runHook(machine, call, zone, brand, name, numbers)) !== 0 && `the brand's ${name} failed`,
    );
  await hook("prestatechange");
  await work(brand);
  await hook("poststatechange");
}

export async function boot(
  machine: Machine,
  call: Call,
  zone: Zone,
  upTo: "ready" | "running",
): Promise<void> {
  if (zone.state === "installed") checkNoMounts(machine, zone);
  try {
    if (zone.state === "installed") {
      await change(machine, call, zone, "ready", async (brand) => {
        await mountAll(machine, zone, brand);
        claimLinks(machine, zone);
        Object.assign(zone, { state: "ready", id: ++machine.lastZoneId, live: zone.config });
      });
    }
  } catch (error) {
    await tearDown(machine, zone);
    throw failedCall(zone, error);
  }
  call.midway();
  if (upTo === "ready") return;
  try {
    await change(machine, call, zone, "boot", async (brand) => {
      refuseIf((await runHook(machine, call, zone, brand, "boot")) !== 0 && "the brand's boot failed");
      if (brand.name !== "bhyve") await startInit(machine, zone, brand);
      Object.assign(zone, { state: "running", bootedAtMs: Date.now() });
    });
  } catch (error) {
    await tearDown(machine, zone);
    throw failedCall(zone, error);
  }
}

function failedCall(zone: Zone, error: unknown): unknown {
  if (!(error instanceof Failure) || error.code !== 1) return error;
  return new Failure(
    `zone '${zone.name}': ${error.message}\nzoneadm: zone '${zone.name}': call to zoneadmd failed`,
  );
}

async function startInit(machine: Machine, zone: Zone, brand: Brand): Promise<void> {
  const { global } = machine;
  const config = zone.live ?? zone.config;
  const init = brand.settings.initname ?? "";
  const isLx = brand.name === "lx";
  // It is the work of lx's first program or of SMF, and a brand with another init has neither.
  const setsUpNetwork = init === "/sbin/init";
  // lx starts a program of its own first, so a missing /sbin/init shows only later.
  if (!isLx && !global.lstat(zone.root + init)) {
    throw new Failure(`could not stat ${zone.root}${init}: No such file or directory`);
  }
  const script = [
    // This /proc is still the global zone's.
    "read -r pid _ </proc/self/stat",
    ...brand.mounts
      .filter(({ type = "" }) => PROC_TYPES.includes(type))
      .map(({ directory = "" }) => `mount -t proc proc ${quote(zone.root + directory)}`),
    `hostname ${quote(attrOf(config, "hostname") ?? zone.name)}`,
    ...(setsUpNetwork ? ["ip link set lo up"] : []),
    'echo "init is $pid"',
    `exec ${quote([...confined(zone, brand, isLx ? { container: "zone" } : {}), init])}`,
  ];
  const namespaces = ["--pid", "--fork", "--kill-child", "--ipc", "--uts", "--net"];
  const program = new Program(
    global.command(["unshare", ...namespaces, BUSYBOX, "setsid", BUSYBOX, "sh", "-ec", script.join("\n")]),
    { env: { PATH }, detached: true },
  );
  zone.inits.push(program);
  const started = { program, pid: Number((await program.printed(/init is (\d+)/))[1]) };
  zone.init = started;
  for (const net of resourcesOf(config, "net"))
    await machine.network.plugZone(started.pid, net, setsUpNetwork);
  void program.finished.then(() =>
    machine.exclusively(zone.name, () => afterInit(machine, zone, brand, program)),
  );
}

/** Linux ends a namespace with its first process, so a new init comes with a whole new zone. */
async function afterInit(machine: Machine, zone: Zone, brand: Brand, program: Program): Promise<void> {
  if (zone.init?.program !== program) return;
  zone.init = undefined;
  const isFlapping = Date.now() - zone.bootedAtMs < 1000;
  try {
    await tearDown(machine, zone, brand.settings.restartinit !== "false" && !isFlapping);
    if (zone.state !== "running") return;
    await mountAll(machine, zone, brand);
    claimLinks(machine, zone);
    zone.bootedAtMs = Date.now();
    await startInit(machine, zone, brand);
  } catch {
    await tearDown(machine, zone).catch(() => undefined);
  }
}

async function killProcesses(zone: Zone): Promise<void> {
  const { init } = zone;
  zone.init = undefined;
  if (init?.program.isRunning) {
    try {
      process.kill(init.pid, "SIGKILL");
    } catch {
      // It has just ended by itself.
    }
  }
  await init?.program.finished;
}

export async function halt(machine: Machine, call: Call, zone: Zone): Promise<void> {
  await change(machine, call, zone, "halt", async (brand) => {
    zone.state = "shutting_down";
    await killProcesses(zone);
    zone.state = "down";
    call.midway();
    await tearDown(machine, zone);
    await runHook(machine, call, zone, brand, "halt");
  });
}

/** Without the brand's hooks, as when the power fails. */
export async function tearDown(machine: Machine, zone: Zone, staysRunning = false): Promise<void> {
  await killProcesses(zone);
  await unmountAll(machine, zone);
  await releaseLinks(machine, zone);
  if (!staysRunning) Object.assign(zone, { state: "installed", id: undefined, live: undefined });
}
