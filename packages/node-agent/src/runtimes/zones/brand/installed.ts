import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_BRAND } from "@reddwarf/core";
import type { Zone } from "../commands/zoneadm";

const BRANDS_DIRECTORY = "/usr/lib/brand";
export const OWN_BRAND_DIRECTORY = join(BRANDS_DIRECTORY, DEFAULT_BRAND);
/** The root of every lx zone. */
export const LX_BASE = join(OWN_BRAND_DIRECTORY, "lx-base.tar");

/** The zone of which pods of a brand that installs from packages are clones. */
export const templateOf = (brand: string) => `reddwarf-${brand}`;

export const hasTemplate = (brand: string) => ![DEFAULT_BRAND, "lx", "bhyve"].includes(brand);

export const systemOf = (brand: string) => (brand === "lx" ? "linux" : "illumos");

/** Those that the operating system knows. */
export function installedBrands(): string[] {
  const names = existsSync(BRANDS_DIRECTORY) ? readdirSync(BRANDS_DIRECTORY) : [];
  return names.filter((name) => existsSync(join(BRANDS_DIRECTORY, name, "config.xml")));
}

/** Those that `reddwarf brand install` has readied, if they need that. */
export function usableBrands(zones: readonly Zone[]): string[] {
  const isReady = (brand: string) => {
    if (brand === DEFAULT_BRAND || brand === "bhyve") return true;
    if (brand === "lx") return existsSync(LX_BASE);
    return zones.some(
      (zone) => zone.name === templateOf(brand) && zone.brand === brand && zone.state === "installed",
    );
  };
  const isOwn = (brand: string) => Number(brand === DEFAULT_BRAND);
  return installedBrands()
    .filter(isReady)
    .sort((a, b) => isOwn(b) - isOwn(a) || a.localeCompare(b));
}
