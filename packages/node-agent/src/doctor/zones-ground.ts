import { createHash } from "node:crypto";
import { rmdir } from "node:fs/promises";
import { zfs } from "../runtimes/zones/commands";
import { type ZoneFlags, zoneSettings } from "../runtimes/zones/flags";
import { poolOf } from "./illumos-storage";

/** Datasets for the self-test alone, in the pool that zones would use, so that all can be removed at once. */
export function zonesGround(directory: string, flags: ZoneFlags) {
  const name = `reddwarf-self-test-${createHash("sha256").update(directory).digest("hex").slice(0, 12)}`;
  const storagePool = poolOf(zoneSettings(flags).zonesDataset);
  const dataset = `${storagePool}/${name}`;
  const zonepathPrefix = `/${name}/zones`;
  return {
    flags: {
      storagePool,
      zonepathPrefix,
      zonesDataset: `${dataset}/zones`,
      imagesDataset: `${dataset}/images`,
      volumesDataset: `${dataset}/volumes`,
    } satisfies ZoneFlags,
    create: () => zfs.ensure(dataset, { mountpoint: `/${name}` }),
    async remove() {
      await zfs.destroy(dataset);
      await rmdir(`/${name}`).catch(() => undefined);
    },
  };
}
