import { chmodSync, lstatSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeFileAtomically } from "@reddwarf/daemon";
import { readRecord } from "../host/records";
import type { Runtime } from "../runtimes/runtime";
import { zfs } from "../runtimes/zones/commands";
import { makeDirectory, namesIn, removeTree } from "../volumes/files";

/** Where the data of provisioned volumes is kept, by the volume's name. Every call is safe to repeat. */
export interface Disks {
  /** Whether a volume can outgrow its size. */
  readonly ignoresSize: boolean;
  /** Gives its path. */
  make(name: string, bytes: bigint): Promise<string>;
  /** From now on it may hold data, and only `destroy` removes it. */
  handOver(name: string): Promise<void>;
  /** Removes one that was made for nothing, and leaves any other. */
  abandon(name: string): Promise<void>;
  resize(name: string, bytes: bigint): Promise<void>;
  /** Whether there is something at this path that `make` did not make under this name. */
  isForeign(name: string, path: string): boolean;
  destroy(name: string): Promise<void>;
  names(): string[];
}

/** On disk from before the volume is made until it is gone. Nothing is ever removed on the API's word for a path. */
interface Deed {
  readonly path: string;
  readonly dataset?: string;
  readonly isHandedOver?: boolean;
}

const DEED = ".json";
/** A claim's `volumeName` can be any text, and must not lead to another file. */
const VOLUME_NAME = /^pvc-[\w-]+$/;
/** ZFS refuses a quota below what an empty dataset takes. */
const QUOTA_BYTES_MIN = 2n ** 20n;

export function disksFor(directory: string, { features, volumesDataset }: Runtime): Disks {
  if (!features.has("processes")) return SIMULATED;
  return new HostDisks(
    join(directory, "persistent-volumes"),
    volumesDataset && `${volumesDataset}/persistent`,
  );
}

const nothing = () => Promise.resolve();
const SIMULATED: Disks = {
  ignoresSize: false,
  make: (name) => Promise.resolve(`/simulated/${name}`),
  handOver: nothing,
  abandon: nothing,
  resize: nothing,
  isForeign: (name, path) => path !== `/simulated/${name}`,
  destroy: nothing,
  names: () => [],
};

/** Datasets below `parent`, or without one directories beside their deeds. */
class HostDisks implements Disks {
  readonly ignoresSize: boolean;

  constructor(
    private readonly directory: string,
    private readonly parent: string | undefined,
  ) {
    this.ignoresSize = parent === undefined;
  }

  async make(name: string, bytes: bigint): Promise<string> {
    const { path, dataset } = this.deedOf(name) ?? (await this.claim(name));
    if (dataset) {
      await zfs.ensure(dataset, { devices: "off" });
      await zfs.ensureMounted(dataset);
      await this.resize(name, bytes);
    }
    // Any user of the pod may write to it. The directory above keeps the host's users out.
    makeDirectory(path, 0o777);
    return path;
  }

  async handOver(name: string): Promise<void> {
    const deed = this.deedOf(name);
    if (deed && !deed.isHandedOver) await this.write(name, { ...deed, isHandedOver: true });
  }

  async abandon(name: string): Promise<void> {
    const deed = this.deedOf(name);
    if (deed && !deed.isHandedOver && namesIn(deed.path).length === 0) await this.destroy(name);
  }

  async resize(name: string, bytes: bigint): Promise<void> {
    const deed = this.deedOf(name);
    if (!deed) throw new Error("this agent has no record of making the volume");
    const quota = String(bytes > QUOTA_BYTES_MIN ? bytes : QUOTA_BYTES_MIN);
    if (deed.dataset) await zfs.set(deed.dataset, { quota });
  }

  isForeign(name: string, path: string): boolean {
    const deed = this.deedOf(name);
    return deed ? deed.path !== path : isPresent(path);
  }

  async destroy(name: string): Promise<void> {
    const deed = this.deedOf(name);
    if (!deed) return;
    if (deed.dataset) await zfs.destroy(deed.dataset);
    await removeTree(deed.path);
    rmSync(this.fileOf(name));
  }

  names(): string[] {
    return namesIn(this.directory).flatMap((file) =>
      file.endsWith(DEED) ? file.slice(0, -DEED.length) : [],
    );
  }

  private async claim(name: string): Promise<Deed> {
    mkdirSync(this.directory, { recursive: true, mode: 0o700 });
    const dataset = this.parent && `${this.parent}/${name}`;
    const path = join(this.parent ? await privateDataset(this.parent) : this.directory, name);
    if (isPresent(path) || (dataset && (await zfs.find(dataset))))
      throw new Error(`${dataset ?? path} exists already, and this agent did not make it`);
    await this.write(name, { path, dataset });
    return { path, dataset };
  }

  private deedOf(name: string): Deed | undefined {
    return VOLUME_NAME.test(name) ? (readRecord(this.fileOf(name)) as Deed | undefined) : undefined;
  }

  private write(name: string, deed: Deed): Promise<void> {
    return writeFileAtomically(this.fileOf(name), JSON.stringify(deed));
  }

  private fileOf(name: string): string {
    return join(this.directory, name + DEED);
  }
}

async function privateDataset(name: string): Promise<string> {
  await zfs.ensure(name);
  const path = await zfs.ensureMounted(name);
  chmodSync(path, 0o700);
  return path;
}

function isPresent(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}
