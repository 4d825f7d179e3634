import { chmod, mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DEFAULT_BRAND, zonecfgScript } from "@reddwarf/core";
import { UserError } from "@reddwarf/daemon";
import { zoneadm, zonecfg } from "../commands";
import { type ZoneFlags, zoneSettings } from "../flags";
import { ensureZonesDataset, requireZones } from "../host";
import { BRAND_FILES } from "./files";
import { installedBrands, LX_BASE, OWN_BRAND_DIRECTORY, templateOf } from "./installed";
import { lxBase } from "./lx-base";

export interface InstallFlags extends ZoneFlags {
  readonly busybox?: string;
}

const TEMPLATE_MS_MAX = 3_600_000;
const TEMPLATE_ATTR = "reddwarf.template";

/** Readies our own brand and those that are named, or else lx if the host has it. Safe to repeat. */
export async function* installBrands(named: readonly string[], flags: InstallFlags): AsyncGenerator<string> {
  requireZones();
  const known = [DEFAULT_BRAND, ...installedBrands()];
  const missing = named.find((brand) => !known.includes(brand));
  if (missing) {
    throw new UserError(`this host has no brand ${missing}: pkg install system/zones/brand/${missing}`);
  }
  const wanted = named.length > 0 ? named : known.filter((brand) => brand === "lx");
  for (const brand of new Set([DEFAULT_BRAND, ...wanted])) {
    if (brand === DEFAULT_BRAND) await writeOwnBrand();
    else if (brand === "lx") await put(LX_BASE, await lxBase(flags.busybox), 0o644);
    else if (brand !== "bhyve") await ensureTemplate(brand, flags);
    yield brand;
  }
}

async function writeOwnBrand(): Promise<void> {
  await mkdir(OWN_BRAND_DIRECTORY, { recursive: true });
  await chmod(OWN_BRAND_DIRECTORY, 0o755);
  for (const { name, text, mode } of BRAND_FILES) await put(join(OWN_BRAND_DIRECTORY, name), text, mode);
}

/** Running zones keep the file that they have open. */
async function put(path: string, content: string | Buffer, mode: number): Promise<void> {
  await writeFile(`${path}.new`, content);
  await chmod(`${path}.new`, mode);
  await rename(`${path}.new`, path);
}

async function ensureTemplate(brand: string, flags: ZoneFlags): Promise<void> {
  const name = templateOf(brand);
  const found = await zoneadm.find(name);
  if (found && !["configured", "incomplete"].includes(found.state)) {
    if (found.brand === brand && found.state === "installed") return;
    throw new UserError(
      `the zone ${name} must be a halted ${brand} zone, but is ${found.brand} and ${found.state}`,
    );
  }
  if (found && (await zonecfg.attr(name, TEMPLATE_ATTR)) !== brand) {
    throw new UserError(`the zone ${name} is someone else's: install it, or remove it`);
  }
  if (found?.state === "incomplete") await zoneadm.uninstall(name);
  const settings = zoneSettings(flags);
  await ensureZonesDataset(settings);
  if (!found) await configure(name, brand, join(settings.zonepathPrefix, name));
  await zoneadm.install(name, [], TEMPLATE_MS_MAX);
}

async function configure(name: string, brand: string, zonepath: string): Promise<void> {
  const directory = await mkdtemp(join(tmpdir(), "reddwarf-"));
  try {
    const script = zonecfgScript({ name, brand, zonepath, caps: {}, attrs: { [TEMPLATE_ATTR]: brand } });
    await writeFile(join(directory, "script"), script);
    await zonecfg.apply(name, join(directory, "script"));
  } catch (error) {
    await zonecfg.remove(name).catch(() => undefined);
    throw error;
  } finally {
    await rm(directory, { recursive: true });
  }
}
