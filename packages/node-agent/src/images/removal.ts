import { statfs } from "node:fs/promises";
import { UserError } from "@reddwarf/daemon";
import { hexOf } from "./digest";
import { IMAGE_DEFAULTS, type ImageFlags } from "./flags";
import type { ListedImage } from "./image";
import { formatReference, parseReference } from "./reference";
import type { Shelf } from "./shelf";

/** Spares an image between its import and its first pod, and between one job and the next. */
const UNUSED_MS_MIN = 120_000;

export async function removeByName(shelf: Shelf, nameOrId: string): Promise<"removed" | "untagged"> {
  const images = await shelf.list();
  const prefix = /^(?:sha256:)?([0-9a-f]{6,})$/.exec(nameOrId)?.[1];
  const byId = images.filter(({ id }) => prefix !== undefined && hexOf(id).startsWith(prefix));
  if (byId.length > 1) throw new UserError(`${byId.length} images have an id that starts with ${nameOrId}`);
  const name = byId.length === 0 ? formatReference(parseReference(nameOrId)) : "";
  const image = byId[0] ?? images.find(({ names }) => names.includes(name));
  if (!image) throw new UserError(`there is no image ${nameOrId}`);
  const tags = image.names.filter((one) => !one.includes("@"));
  if (tags.length > 1 && tags.includes(name)) {
    await shelf.catalog.removeName(name);
    return "untagged";
  }
  const holders = await shelf.remove(image.id);
  if (holders.length > 0)
    throw new UserError(`${nameOrId} is in use by the pods with these uids: ${holders.join(", ")}`);
  return "removed";
}

export async function freeSpace(shelf: Shelf, flags: ImageFlags): Promise<ListedImage[]> {
  const {
    imageGcHighThreshold: high = IMAGE_DEFAULTS.imageGcHighThreshold,
    imageGcLowThreshold: low = IMAGE_DEFAULTS.imageGcLowThreshold,
  } = flags;
  await shelf.workspaces.sweep();
  if ((await diskPercent(shelf)) <= high) return [];
  await shelf.prune();
  const unused = (await shelf.list())
    .filter(
      ({ holders, lastUsed }) => holders.length === 0 && Date.now() - lastUsed.getTime() > UNUSED_MS_MIN,
    )
    .sort((a, b) => a.lastUsed.getTime() - b.lastUsed.getTime());
  const removed = [];
  for (const image of unused) {
    if ((await diskPercent(shelf)) <= Math.min(low, high)) break;
    if ((await shelf.remove(image.id)).length === 0) removed.push(image);
  }
  return removed;
}

async function diskPercent(shelf: Shelf): Promise<number> {
  const { blocks, bfree, bavail } = await statfs(shelf.root);
  return (100 * (blocks - bfree)) / (blocks - bfree + bavail || 1);
}
