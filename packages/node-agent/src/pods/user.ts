import { lstat, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { PodSecurityContext } from "@reddwarf/core";
import type { RootFileSystem, Runtime, User } from "../runtimes/runtime";
import type { PodImage } from "./images";
import { WaitingError } from "./state";

const TABLE_BYTES_MAX = 2 ** 20;

/** Who a container runs as: what the pod says, else what its image says, else root. */
export async function resolveUser(
  security: PodSecurityContext,
  image: Pick<PodImage, "root" | "user">,
  { features }: Pick<Runtime, "features">,
): Promise<{ user: User; home: string }> {
  const own = { uid: process.getuid?.() ?? 0, gid: process.getgid?.() ?? 0, groups: [] };
  const resolved = features.has("users") ? await lookUp(security, image) : { user: own, home: "/" };
  if (security.runAsNonRoot && resolved.user.uid === 0 && features.has("processes")) {
    throw configError("the container has runAsNonRoot, and would run as root");
  }
  return resolved;
}

async function lookUp(security: PodSecurityContext, image: Pick<PodImage, "root" | "user">) {
  const [accounts, groups] = await Promise.all([
    readTable(image.root, "passwd"),
    readTable(image.root, "group"),
  ]);
  const [who = "", imageGroup] = (security.runAsUser?.toString() ?? (image.user || "0")).split(":");
  const uid = idOf(who, accounts, "user");
  const [name, , , primaryGid = "0", , home] =
    accounts.find((row) => row[0] === who) ?? accounts.find((row) => row[2] === String(uid)) ?? [];
  const gid = security.runAsGroup ?? idOf(imageGroup || primaryGid, groups, "group");
  const memberships = groups
    .filter(([, , , members = ""]) => name && members.split(",").includes(name))
    .map((row) => Number(row[2]));
  const further = [
    gid,
    ...(security.supplementalGroupsPolicy === "Strict" ? [] : memberships),
    ...(security.supplementalGroups ?? []),
    ...(security.fsGroup === undefined ? [] : [security.fsGroup]),
  ];
  return { user: { uid, gid, groups: [...new Set(further)] }, home: home || (uid === 0 ? "/root" : "/") };
}

function idOf(nameOrId: string, table: string[][], what: string): number {
  const text = /^\d+$/.test(nameOrId) ? nameOrId : table.find(([name]) => name === nameOrId)?.[2];
  // A larger number would wrap round, perhaps to root.
  if (text && /^\d+$/.test(text) && Number(text) < 2 ** 31) return Number(text);
  throw configError(`the image has no ${what} ${JSON.stringify(nameOrId)}`);
}

/** The rows of a file in the image's /etc. Links are not followed, since they would lead to the host's files. */
async function readTable(root: RootFileSystem, name: string): Promise<string[][]> {
  if (root.kind === "host") return [];
  const inspect = (path: string) => lstat(path).catch(() => undefined);
  for (const layer of root.layers.toReversed()) {
    const etc = await inspect(join(layer, "etc"));
    if (etc && !etc.isDirectory()) break;
    const path = join(layer, "etc", name);
    const file = etc && (await inspect(path));
    if (!file) continue;
    if (!file.isFile() || file.size > TABLE_BYTES_MAX) break;
    return (await readFile(path, "utf8")).split("\n").map((line) => line.split(":"));
  }
  return [];
}

function configError(message: string): WaitingError {
  return new WaitingError("CreateContainerConfigError", message);
}
