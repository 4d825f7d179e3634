export { findTool, quote, runTool } from "./programs";

/** The brands that an agent on this illumos host could offer. */
export async function readyZoneBrands(): Promise<string[]> {
  const [{ usableBrands }, zoneadm] = await Promise.all([
    import("../runtimes/zones/brand/installed"),
    import("../runtimes/zones/commands/zoneadm"),
  ]);
  return usableBrands(await zoneadm.list());
}
