import { createHash } from "node:crypto";
import { chmodSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "@reddwarf/daemon";
import { findTool } from "../../host/programs";
import { readRecord, writeRecord } from "../../host/records";
import type { RuntimeOptions } from "../runtime";
import { installSupervisor } from "../supervised/start-supervisor";
import { persistently, zfs } from "./commands";
import { type ZoneSettings, zoneSettings } from "./flags";
import { ImageDatasets } from "./images";

/** What the zones of one agent share. */
export interface ZonesHost extends Pick<RuntimeOptions, "directory" | "logger" | "signal"> {
  readonly settings: ZoneSettings;
  /** In the names or attrs of all that this agent makes. */
  readonly owner: string;
  readonly supervisor: string;
  readonly images: ImageDatasets;
  readonly volumeDirectory: string;
}

export function requireZones(): void {
  const lacking = ["zoneadm", "zonecfg", "zlogin", "zfs", "dladm"].find((name) => !findTool(name));
  if (lacking) throw new UserError(`zones need illumos, and this host has no ${lacking}`);
  if (process.getuid?.() !== 0) throw new UserError("zones need root");
}

export async function openHost(options: RuntimeOptions): Promise<ZonesHost> {
  requireZones();
  const { directory, logger, signal } = options;
  const record = join(directory, "host.json");
  const earlier = readRecord(record) as Pick<ZonesHost, "settings" | "volumeDirectory"> | undefined;
  const settings = zoneSettings(options.storagePool ? options : { ...earlier?.settings, ...options });
  const owner = createHash("sha256").update(directory).digest("hex").slice(0, 12);
  const { volumes } = await persistently(() => ensureDatasets(settings));
  // Pods keep their volumes if the flag changes under them.
  const volumeDirectory =
    earlier && isInUse(earlier.volumeDirectory) ? earlier.volumeDirectory : join(volumes, owner);

  const supervisor = await installSupervisor(directory);
  writeRecord(record, { settings, volumeDirectory });
  const images = new ImageDatasets(`${settings.imagesDataset}/${owner}`, join(directory, "images"), logger);
  return { directory, logger, signal, settings, owner, supervisor, images, volumeDirectory };
}

async function ensureDatasets(settings: ZoneSettings): Promise<{ volumes: string }> {
  requireOnePool(settings);
  await ensureZonesDataset(settings);
  await ensureMounted(settings.imagesDataset);
  return { volumes: await ensureMounted(settings.volumesDataset) };
}

export function requireOnePool({ zonesDataset, imagesDataset }: ZoneSettings): void {
  if (zonesDataset.split("/")[0] !== imagesDataset.split("/")[0]) {
    throw new UserError(
      "--zones-dataset and --images-dataset must be in one pool, since ZFS clones only within one",
    );
  }
}

/** zoneadm gives a zone a dataset of its own only if the directory above it is a dataset's mount point. */
export async function ensureZonesDataset(settings: ZoneSettings): Promise<void> {
  if (await hasZonesDataset(settings)) {
    await zfs.ensureMounted(settings.zonesDataset);
    return;
  }
  await create(settings.zonesDataset, { mountpoint: settings.zonepathPrefix });
  chmodSync(settings.zonepathPrefix, 0o755);
}

/** Fails if it is mounted elsewhere, or its place is taken. */
export async function hasZonesDataset({ zonesDataset, zonepathPrefix }: ZoneSettings): Promise<boolean> {
  const found = await zfs.find(zonesDataset);
  if (found?.mountpoint === zonepathPrefix) return true;
  if (found) {
    throw new UserError(
      `${zonesDataset} is mounted at ${found.mountpoint}, not at ${zonepathPrefix}: ` +
        "give a --zones-dataset and a --zonepath-prefix that agree",
    );
  }
  if (isInUse(zonepathPrefix)) {
    throw new UserError(
      `${zonepathPrefix} is in use: name its dataset with --zones-dataset, or give another --zonepath-prefix`,
    );
  }
  return false;
}

async function ensureMounted(name: string): Promise<string> {
  if (!(await zfs.find(name))) await create(name);
  return zfs.ensureMounted(name);
}

async function create(name: string, properties?: zfs.Properties): Promise<void> {
  const [pool = ""] = name.split("/");
  if (!(await zfs.find(pool))) throw new UserError(`this host has no ZFS pool ${pool}: give --storage-pool`);
  await zfs.ensure(name, properties);
}

function isInUse(directory: string): boolean {
  return existsSync(directory) && readdirSync(directory).length > 0;
}
