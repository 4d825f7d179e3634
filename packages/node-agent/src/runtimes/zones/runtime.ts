import { readdirSync } from "node:fs";
import { join } from "node:path";
import { allContainers, type Pod, REDDWARF_VERSION, TOKEN_VOLUME_PREFIX } from "@reddwarf/core";
import { UserError } from "@reddwarf/daemon";
import type { Feature, Runtime, RuntimeOptions } from "../runtime";
import { openSandboxes, type SandboxDriver } from "../supervised/sandbox";
import { systemOf, usableBrands } from "./brand/installed";
import { CommandError, persistently, zoneadm } from "./commands";
import { openHost, type ZonesHost } from "./host";
import { ZoneLinks } from "./network/links";
import { MachineSandbox } from "./machine";
import { ZoneSandbox } from "./sandbox";
import { ZoneUsage } from "./usage";
import { PodZone, removeStrays } from "./zone";

const BRAND_ADVICE = 'Run "reddwarf brand install", with the names of the brands that you want';

/** illumos: a zone for each pod. */
export async function openZones(options: RuntimeOptions): Promise<Runtime> {
  const [host, zones] = await inspect(options).catch((error: unknown) => {
    throw error instanceof CommandError ? new UserError(error.message) : error;
  });
  const usage = new ZoneUsage();
  const sandboxes = await openSandboxes(options, (directory) => driverFor(directory, host, usage, zones));
  return {
    name: "zones",
    version: REDDWARF_VERSION,
    features: new Set<Feature>(["processes", "limits", "users", "isolation", "network"]),
    brands: usableBrands(zones),
    brandAdvice: BRAND_ADVICE,
    links: new ZoneLinks(host),
    volumeDirectory: host.volumeDirectory,
    volumesDataset: host.settings.volumesDataset,
    systemOf,
    refusalOf,

    async recover() {
      const pods = join(host.directory, "pods");
      const known = readdirSync(pods).map((uid) => new PodZone(join(pods, uid), host));
      const names = new Set(known.filter(({ isClaimed }) => isClaimed).map(({ claim }) => claim.name));
      await removeStrays(
        zones.filter(({ name }) => !names.has(name)),
        host,
      );
      const recovered = await sandboxes.recover();
      await host.images.prune();
      return recovered;
    },
    removeImages: () => host.images.removeAll(),
    createSandbox: (spec) => sandboxes.createSandbox(spec),
  };
}

async function inspect(options: RuntimeOptions): Promise<[ZonesHost, zoneadm.Zone[]]> {
  return [await openHost(options), await persistently(zoneadm.list)];
}

/** `found` are the zones as they were when the agent started. */
function driverFor(
  directory: string,
  host: ZonesHost,
  usage: ZoneUsage,
  found: readonly zoneadm.Zone[],
): SandboxDriver {
  const zone = new PodZone(directory, host);
  const containers = new ZoneSandbox(directory, zone, host, usage);
  const machine = new MachineSandbox(directory, zone, host, usage);
  const driverOf = (brand: string | undefined) => (brand === "bhyve" ? machine : containers);
  const driver = () => driverOf(zone.isClaimed ? zone.claim.config.brand : undefined);
  let hasBooted = false;
  return {
    async boot(spec) {
      await driverOf(spec.brand).boot(spec);
      hasBooted = true;
    },
    isBooted: () =>
      hasBooted ||
      (zone.isClaimed && found.some(({ name, state }) => name === zone.claim.name && state === "running")),
    async shutDown() {
      await driver().shutDown();
      await host.images.prune();
    },
    launch: (container, spec, sandbox) => driver().launch(container, spec, sandbox),
    awaitLaunch: (container) => driver().awaitLaunch(container),
    container: (container) => driver().container(container),
    connect: (port, spec, signal) => driver().connect(port, spec, signal),
  };
}

function refusalOf({ spec }: Pod, brand: string): string | undefined {
  const shared = (["hostNetwork", "hostPID", "hostIPC"] as const).find((field) => spec[field]);
  if (shared) return `a zone can't have ${shared}`;
  if (brand !== "bhyve") return undefined;
  const [container, ...others] = allContainers(spec);
  if (others.length > 0) return "a bhyve pod has one container, which is its machine";
  const isMounted = container?.volumeMounts?.some(({ name }) => !name.startsWith(TOKEN_VOLUME_PREFIX));
  const field = isMounted
    ? "volumeMounts"
    : (["command", "args", "env", "envFrom"] as const).find((name) => container?.[name]?.length);
  return field && `a bhyve pod boots its disk as it is, and takes no ${field}`;
}
