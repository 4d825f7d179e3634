import { mkdirSync, statSync, symlinkSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import type { Container, VolumeMount } from "@reddwarf/core";
import { WaitingError } from "../pods/state";
import type { Mount } from "../runtimes/runtime";
import { makeMountPoint, snapshot } from "./atomic-directory";
import { removeTree } from "./files";
import { mountSubPath, resolveSubPath, subPathOf } from "./sub-path";
import type { HostVolume, VolumeHost } from "./volume-types";

/** No volume has a dot in its name. */
const SUB_PATHS = ".sub-paths";
const LINKS = ".links";

type VolumeUse = Mount & { readonly volume: HostVolume };

/** Turns the `volumeMounts` of one pod's containers into paths on the host. */
export class ContainerMounts {
  constructor(
    private readonly uid: string,
    private readonly volumes: readonly HostVolume[],
    private readonly host: VolumeHost,
  ) {}

  /** The directory that holds a volume's subPaths, which a sandbox must be able to mount too. */
  subPathsOf({ projection }: HostVolume): string {
    const { storage } = this.host;
    return join(projection ? storage.inMemory(this.uid) : storage.onDisk(this.uid), SUB_PATHS);
  }

  /** Where nothing can be mounted, a container finds links to its volumes below this directory. */
  linksOf({ name }: Container): string {
    return join(this.host.storage.onDisk(this.uid), LINKS, name);
  }

  /** Before each start of the container, when its last run has ended. */
  async prepare(container: Container, env: Readonly<Record<string, string>>): Promise<Mount[]> {
    const uses: VolumeUse[] = [];
    for (const [index, mount] of (container.volumeMounts ?? []).entries()) {
      uses.push(await this.use(mount, `${container.name}.${index}`, env));
    }
    if (!this.host.features.has("isolation")) {
      if (uses.length > 0) await link(this.linksOf(container), uses);
      return [];
    }
    for (const use of uses) {
      const outer = enclosing(use, uses);
      if (!outer?.volume.projection) continue;
      makeMountPoint(
        outer.source,
        posix.relative(outer.target, use.target),
        !statSync(use.source).isDirectory(),
      );
    }
    return uses.map(({ volume, ...mount }) => mount);
  }

  private async use(
    mount: VolumeMount,
    id: string,
    env: Readonly<Record<string, string>>,
  ): Promise<VolumeUse> {
    try {
      const volume = this.volumes.find(({ name }) => name === mount.name);
      if (!volume) throw new Error("the pod has no such volume");
      if (volume.isShared) await volume.setUp?.();
      const subPath = subPathOf(mount, env);
      return {
        volume,
        source: subPath ? await this.pin(volume, subPath, id) : volume.path,
        target: posix.resolve("/", mount.mountPath),
        readOnly: mount.readOnly === true || volume.readOnly === true,
      };
    } catch (error) {
      const what = `${(mount.subPath ?? mount.subPathExpr) ? "subPath for " : ""}volumeMount "${mount.name}"`;
      throw new WaitingError(
        "CreateContainerConfigError",
        `failed to prepare ${what}: ${(error as Error).message}`,
      );
    }
  }

  /** Gives a subPath a place of its own, which neither a container nor an update can change. */
  private async pin(volume: HostVolume, subPath: string, id: string): Promise<string> {
    if (!volume.projection && !this.host.features.has("isolation"))
      return resolveSubPath(volume.path, subPath);
    // A zone resolves it itself, where no link can lead to the host's files.
    if (!volume.projection && !this.host.features.has("confinement")) return join(volume.path, subPath);
    const place = join(this.subPathsOf(volume), id);
    await removeTree(place);
    if (volume.projection) snapshot(volume.path, subPath, place);
    else await mountSubPath(volume.path, subPath, place);
    return place;
  }
}

/** The nearest mount that this one lies inside. */
function enclosing({ target }: VolumeUse, uses: readonly VolumeUse[]): VolumeUse | undefined {
  return uses
    .filter((other) => target !== other.target && target.startsWith(posix.join(other.target, "/")))
    .sort((a, b) => b.target.length - a.target.length)[0];
}

/** A mount inside another is left out, since its link would be written into that volume. */
async function link(root: string, uses: readonly VolumeUse[]): Promise<void> {
  await removeTree(root);
  const outermost = uses.filter((use) => !enclosing(use, uses));
  for (const [target, source] of new Map(outermost.map((use) => [use.target, use.source]))) {
    const path = posix.resolve(root, `.${target}`);
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(source, path);
  }
}
