import { zfs } from "../runtimes/zones/commands";
import type { ZoneSettings } from "../runtimes/zones/flags";
import { hasZonesDataset, requireOnePool } from "../runtimes/zones/host";
import { judgeFreeSpace } from "./data-directory";
import { attempt, type Finding, isProblem, ok, problem } from "./finding";

export const poolOf = (dataset: string): string => dataset.replace(/\/.*/, "");

export async function examineStorage(settings: ZoneSettings): Promise<Finding[]> {
  const { zonesDataset, imagesDataset, volumesDataset, zonepathPrefix } = settings;
  const names = new Set([zonesDataset, imagesDataset, volumesDataset].map(poolOf));
  const pools = await Promise.all([...names].map(examinePool));
  if (pools.some(isProblem)) return pools;
  return [
    ...pools,
    await attempt("To see this host's datasets: zfs list -o name,mountpoint", async () => {
      requireOnePool(settings);
      const state = (await hasZonesDataset(settings)) ? "is" : "will be made, and";
      return ok(`${zonesDataset} ${state} mounted at ${zonepathPrefix}`);
    }),
    ...(await Promise.all([imagesDataset, volumesDataset].map(examineDataset))),
  ];
}

function examinePool(name: string): Promise<Finding> {
  return attempt("Give --storage-pool one of those that this shows: zpool list", async () => {
    const pool = await zfs.find(name);
    if (!pool) throw new Error(`this host has no ZFS pool ${name}`);
    return judgeFreeSpace(`the pool ${name}`, pool.availableBytes);
  });
}

function examineDataset(name: string): Promise<Finding> {
  return attempt("See whether this works: zfs list", async () => {
    // One that is yet to be made inherits its mount point.
    let nearest = name;
    let found;
    while (!(found = await zfs.find(nearest)) && nearest.includes("/"))
      nearest = nearest.replace(/\/[^/]*$/, "");
    if (!found?.mountpoint.startsWith("/")) {
      const verb = nearest === name ? "set " : "create -p -o ";
      return problem(`${nearest} has no mount point`, `Run: zfs ${verb}mountpoint=/some/path ${name}`);
    }
    return ok(nearest === name ? `${name} is mounted at ${found.mountpoint}` : `${name} will be made`);
  });
}
