import { rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { ZONE_NAME_PREFIX, zonecfgScript, type ZoneConfig, zoneConfigFor } from "@reddwarf/core";
import { writeFileAtomically } from "@reddwarf/daemon";
import { readRecord } from "../../host/records";
import type { SandboxSpec } from "../runtime";
import { hasTemplate, templateOf } from "./brand/installed";
import { dladm, persistently, zfs, zoneadm, zonecfg } from "./commands";
import type { ZonesHost } from "./host";

/** All that a pod may have on the host. It is on disk from before the first of it is made until the last is gone. */
export interface Claim {
  readonly name: string;
  /** Mounted at the zonepath. */
  readonly dataset: string;
  /** Holds the clones of images. It is apart, because uninstalling a zone may destroy all below its own. */
  readonly clones: string;
  readonly vnic?: dladm.Vnic;
  readonly config: ZoneConfig;
}

const OWNER_ATTR = "reddwarf.owner";
const RECORD = "zone.json";

/** A pod's zone, with its datasets and its link. Each step decides from the host's state, and may be repeated. */
export class PodZone {
  private held: Claim | undefined;

  constructor(
    private readonly directory: string,
    private readonly host: ZonesHost,
  ) {
    this.held = readRecord(join(directory, RECORD)) as Claim | undefined;
  }

  get isClaimed(): boolean {
    return this.held !== undefined;
  }

  get claim(): Claim {
    if (!this.held) throw new Error("the pod has no zone");
    return this.held;
  }

  /** Takes the names for this pod, unless someone else has something under one of them. */
  async take(spec: SandboxSpec): Promise<Claim> {
    await this.remove();
    const claim = this.claimFor(spec);
    const [zone, ...datasets] = await Promise.all([
      zoneadm.find(claim.name),
      zfs.find(claim.dataset),
      zfs.find(claim.clones),
    ]);
    const taken = zone ?? datasets.find(Boolean);
    if (taken) throw new Error(`${taken.name} exists already, and this agent did not make it`);
    await writeFileAtomically(join(this.directory, RECORD), JSON.stringify(claim));
    return (this.held = claim);
  }

  async configure(more: Partial<ZoneConfig>): Promise<void> {
    const { name, vnic, config } = this.claim;
    const script = join(this.directory, "zonecfg");
    await writeFile(script, zonecfgScript({ ...config, ...more }), { mode: 0o600 });
    if (vnic) await dladm.ensureVnic(vnic);
    await zonecfg.apply(name, script);
  }

  async state(): Promise<zoneadm.ZoneState | undefined> {
    return (await zoneadm.find(this.claim.name))?.state;
  }

  async boot(): Promise<void> {
    await zoneadm.boot(this.claim.name);
    const state = await this.state();
    if (state !== "running")
      throw new Error(`the zone ${this.claim.name} is ${state ?? "gone"} after its boot`);
  }

  /** Removes all that was claimed, and keeps the claim. A link or a dataset may be busy for a moment after a halt. */
  async clear(): Promise<void> {
    const { held } = this;
    if (held) await persistently(() => clear(held, this.host.owner));
  }

  async remove(): Promise<void> {
    await this.clear();
    rmSync(join(this.directory, RECORD), { force: true });
    this.held = undefined;
  }

  private claimFor(spec: SandboxSpec): Claim {
    const { settings, owner } = this.host;
    const { network } = spec;
    const bare = zoneConfigFor(spec, settings.zonepathPrefix);
    const net =
      network.kind === "link"
        ? { link: network.link, cidr: `${network.address}/${network.prefixLength}`, gateway: network.gateway }
        : undefined;
    return {
      ...datasetsOf(bare.name, this.host),
      vnic: net && { name: net.link, over: settings.physicalLink ?? settings.etherstubName },
      config: { ...bare, net, attrs: { [OWNER_ATTR]: owner, ...bare.attrs } },
    };
  }
}

function datasetsOf(name: string, { settings: { zonesDataset } }: ZonesHost) {
  return { name, dataset: `${zonesDataset}/${name}`, clones: `${zonesDataset}/${name}.clones` };
}

async function clear({ name, dataset, clones, vnic }: Omit<Claim, "config">, owner: string): Promise<void> {
  const zone = await zoneadm.find(name);
  if (zone) {
    // A script that broke off may have left a configuration without attrs.
    const found = (await zonecfg.attr(name, OWNER_ATTR)) ?? (zone.state === "configured" ? owner : undefined);
    if (found !== owner) throw new Error(`the zone ${name} is no longer this agent's, and is left alone`);
    await dismantle(zone, dataset);
  }
  await zfs.destroy(dataset);
  await zfs.destroy(clones);
  if (vnic) await dladm.removeVnic(vnic.name);
}

async function dismantle({ name, state, brand }: zoneadm.Zone, dataset: string): Promise<void> {
  if (!["configured", "incomplete", "installed"].includes(state)) await zoneadm.halt(name);
  if (state !== "configured") {
    await zoneadm.uninstall(name).catch(async (error: unknown) => {
      // Some brands can't uninstall a zone whose files are missing.
      if ((await zoneadm.find(name))?.state !== "incomplete") throw error;
      await zfs.destroy(dataset);
    });
  }
  if (hasTemplate(brand)) await removeTemplateSnapshots(`${dirname(dataset)}/${templateOf(brand)}`, name);
  await zonecfg.remove(name);
}

/** `clone` snapshots the template's ROOT/zbe under the zone's name, and only a whole `uninstall` undoes that. */
async function removeTemplateSnapshots(template: string, zone: string): Promise<void> {
  for (const { name } of await zfs.list(template, 3)) {
    if (name.replace(/\d+$/, "").endsWith(`@${zone}_snap`)) await zfs.destroy(name);
  }
}

/** Removes this agent's zones of which its directory knows nothing, as when that was wiped. */
export async function removeStrays(zones: readonly zoneadm.Zone[], host: ZonesHost): Promise<void> {
  for (const { name } of zones.filter((zone) => zone.name.startsWith(ZONE_NAME_PREFIX))) {
    try {
      if ((await zonecfg.attr(name, OWNER_ATTR)) === host.owner)
        await clear(datasetsOf(name, host), host.owner);
    } catch (error) {
      host.logger.warn({ zone: name, error: String(error) }, "could not remove a stray zone");
    }
  }
}
