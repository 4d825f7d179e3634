import { statfsSync } from "node:fs";
import { dirname, join } from "node:path";
import { Failure } from "../call";
import { type GlobalZone, isWithin } from "../global-zone";

export const POOL = "rpool";
export const POOL_BYTES = 64 * 1024 ** 3;

export interface Dataset {
  name: string;
  readonly type: "filesystem" | "volume" | "snapshot";
  /** Those that are set on it, not inherited. */
  readonly properties: Map<string, string>;
  /** A tmpfs of its own, so that it has a size and a quota, and a rename out of it fails. */
  readonly store: string;
  readonly createdAtMs: number;
  readonly origin?: Dataset;
  mountedAt?: string;
  /** A snapshot that goes with its last clone. */
  isDeferred?: boolean;
}

export function parentOf(name: string): string {
  return name.replace(name.includes("@") ? /@.*/ : /(^|\/)[^/]*$/, "");
}

const deviceOf = ({ name }: Dataset) => `/dev/zvol/rdsk/${name}`;

/** Datasets, and how they depend on each other. */
export class Pool {
  readonly datasets = new Map<string, Dataset>();
  private lastStore = 0;

  constructor(
    private readonly global: GlobalZone,
    private readonly otherMounts: ReadonlyMap<string, string>,
  ) {}

  open(name: string): Dataset {
    const dataset = this.datasets.get(name);
    if (!dataset) throw new Failure(`cannot open '${name}': dataset does not exist`);
    return dataset;
  }

  /** Its children and snapshots, and theirs, with parents first. */
  descendants({ name }: Dataset): Dataset[] {
    return [...this.datasets.values()]
      .filter((other) => other.name.startsWith(`${name}/`) || other.name.startsWith(`${name}@`))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  clones(snapshot: Dataset): Dataset[] {
    return [...this.datasets.values()].filter(({ origin }) => origin === snapshot);
  }

  mountedAt(path: string): Dataset | undefined {
    return [...this.datasets.values()].find(({ mountedAt }) => mountedAt === path);
  }

  /** The dataset from which it has a property: itself, or the nearest ancestor. */
  setter(dataset: Dataset | undefined, property: string): Dataset | undefined {
    if (!dataset || dataset.properties.has(property)) return dataset;
    return this.setter(this.datasets.get(parentOf(dataset.name)), property);
  }

  inherited(dataset: Dataset, property: string): string | undefined {
    return this.setter(dataset, property)?.properties.get(property);
  }

  mountpoint(dataset: Dataset): string {
    if (dataset.type !== "filesystem") return "-";
    const setter = this.setter(dataset, "mountpoint");
    const base = setter?.properties.get("mountpoint") ?? "/";
    return base.startsWith("/") ? join(base, dataset.name.slice(setter?.name.length)) : base;
  }

  referenced({ store }: Dataset): number {
    const { blocks, bfree, bsize } = statfsSync(this.global.path(store));
    return (blocks - bfree) * bsize;
  }

  /** A clone shares its origin's blocks, and a snapshot counts for nothing. */
  used(dataset: Dataset): number {
    return [dataset, ...this.descendants(dataset)]
      .filter(({ type }) => type !== "snapshot")
      .map((each) => Math.max(0, this.referenced(each) - (each.origin ? this.referenced(each.origin) : 0)))
      .reduce((sum, bytes) => sum + bytes, 0);
  }

  quota({ properties }: Dataset): number {
    return Math.min(...["quota", "refquota"].map((name) => Number(properties.get(name)) || POOL_BYTES));
  }

  /** With `source`, makes a snapshot of a dataset or a clone of a snapshot. */
  async create(
    name: string,
    type: Dataset["type"],
    properties: Iterable<[string, string]> = [],
    source?: Dataset,
  ): Promise<Dataset> {
    const refuse = (why: string) =>
      new Failure(`cannot create ${type === "snapshot" ? "snapshot " : ""}'${name}': ${why}`);
    const parent = this.datasets.get(parentOf(name));
    if (this.datasets.has(name)) throw refuse("dataset already exists");
    if (!parent && name !== POOL) throw refuse("parent does not exist");
    if (parent?.type === "volume" && type !== "snapshot") throw refuse("parent is not a filesystem");
    const store = `/.simulator/pool/${++this.lastStore}`;
    const origin = source?.type === "snapshot" ? source : undefined;
    const dataset = { name, type, properties: new Map(properties), store, origin, createdAtMs: Date.now() };
    await this.global.sh`mkdir ${store}; mount -t tmpfs -o ${`mode=755,size=${POOL_BYTES}`} zfs ${store}`;
    if (source) await this.global.sh`/bin/cp -aT ${source.store} ${store}`;
    this.datasets.set(name, dataset);
    return dataset;
  }

  lacksMount(dataset: Dataset): boolean {
    const canMount =
      (dataset.properties.get("canmount") ?? "on") === "on" && this.inherited(dataset, "zoned") !== "on";
    return canMount && !dataset.mountedAt && this.mountpoint(dataset).startsWith("/");
  }

  /** Makes its mount and its size agree with its properties. */
  async settle(dataset: Dataset): Promise<void> {
    if (dataset.type === "volume") await this.expose(dataset);
    if (dataset.type !== "filesystem") return;
    const { store, properties } = dataset;
    if (properties.has("quota") || properties.has("refquota")) {
      await this.global.sh`mount -o ${`remount,size=${this.quota(dataset)}`} zfs ${store}`;
    }
    if (this.lacksMount(dataset)) await this.mount(dataset, this.mountpoint(dataset));
    else if (dataset.mountedAt) await this.applyFlags(dataset, dataset.mountedAt);
  }

  async mount(dataset: Dataset, path: string): Promise<void> {
    await this.global.sh`
      mkdir -p ${path}
      [ -z "$(ls -A ${path})" ] || { echo "cannot mount '"${path}"': directory is not empty"; exit 1; }
      mount -o bind ${dataset.store} ${path}`;
    dataset.mountedAt = path;
    if (["readonly", "setuid", "exec"].some((name) => this.setter(dataset, name)))
      await this.applyFlags(dataset, path);
  }

  async unmount(dataset: Dataset, force = false): Promise<void> {
    if (dataset.type === "volume") await this.global.sh`rm -f ${deviceOf(dataset)}`;
    const path = dataset.mountedAt;
    if (path === undefined) return;
    const busy = new Failure(`cannot unmount '${path}': Device busy`);
    const isOwn = (source: string) => this.holderOf(source) === dataset;
    if (!force && [...this.otherMounts.values()].some(isOwn)) throw busy;
    await this.global.sh`umount ${force ? ["-l"] : []} ${path}`.catch(() => Promise.reject(busy));
    dataset.mountedAt = undefined;
    // Only a mount point that ZFS chose is removed with the mount.
    if (!dataset.properties.has("mountpoint")) await this.global.sh`rmdir ${path} || :`;
  }

  /** Destroys all of them, or none if one has a clone elsewhere. Stops at one that is busy. */
  async destroy(doomed: readonly Dataset[], force = false, afterEach?: () => void): Promise<void> {
    const [first] = doomed;
    const clones = doomed.flatMap((each) => this.clones(each)).filter((clone) => !doomed.includes(clone));
    if (first && clones.length > 0) {
      const advice = ["use '-R' to destroy the following datasets:", ...clones.map(({ name }) => name)];
      throw new Failure(
        [`cannot destroy '${first.name}': ${first.type} has dependent clones`, ...advice].join("\n"),
      );
    }
    const isFree = (each: Dataset) => this.descendants(each).length + this.clones(each).length === 0;
    for (let next; (next = doomed.find((each) => this.datasets.get(each.name) === each && isFree(each)));) {
      await this.unmount(next, force);
      afterEach?.();
      this.datasets.delete(next.name);
      await this.global.sh`umount -l ${next.store}; rmdir ${next.store}`;
      if (next.origin?.isDeferred && isFree(next.origin)) await this.destroy([next.origin]);
    }
  }

  destroyTree(dataset: Dataset, force = false): Promise<void> {
    return this.destroy([dataset, ...this.descendants(dataset)], force);
  }

  /** The mounted dataset in which a path lies. */
  holderOf(path: string): Dataset | undefined {
    return [...this.datasets.values()]
      .filter(({ mountedAt }) => mountedAt !== undefined && isWithin(path, mountedAt))
      .sort((a, b) => String(b.mountedAt).length - String(a.mountedAt).length)[0];
  }

  private async expose(volume: Dataset): Promise<void> {
    const [file, device] = [`${volume.store}/blocks`, deviceOf(volume)];
    await this.global.sh`
      truncate -s ${volume.properties.get("volsize") ?? 0} ${file}
      mkdir -p ${dirname(device)}; ln -sf ${file} ${device}`;
  }

  private async applyFlags(dataset: Dataset, path: string): Promise<void> {
    const flags = [
      this.inherited(dataset, "readonly") === "on" ? "ro" : "rw",
      this.inherited(dataset, "setuid") === "off" ? "nosuid" : "suid",
      this.inherited(dataset, "exec") === "off" ? "noexec" : "exec",
    ];
    await this.global.sh`mount -o ${`remount,bind,${flags.join()}`} ${dataset.store} ${path}`;
  }
}
