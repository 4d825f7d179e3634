import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import type { Logger } from "@reddwarf/daemon";
import type { ProvisionHost } from "../pods/provisions";
import { namesIn, removeTree } from "./files";
import { mountTmpfs } from "./host-mounts";

const TMPFS_MAGIC = 0x01021994;

/**
 * Where volumes are kept: a directory for each pod under `disk`, and one under `memory`. That is one tmpfs for all
 * pods, or without mounts a link into one that the host has. It exists only while a pod needs it.
 */
export class Storage {
  private readonly memory: string;
  private lastChange: Promise<unknown> = Promise.resolve();

  constructor(
    directory: string,
    private readonly canMount: boolean,
    private readonly logger: Logger,
    private readonly disk = join(directory, "disk"),
  ) {
    this.memory = join(directory, "memory");
  }

  onDisk(uid: string): string {
    return join(this.disk, uid);
  }

  inMemory(uid: string): string {
    return join(this.memory, uid);
  }

  podsOnDisk(): string[] {
    return namesIn(this.disk);
  }

  claimDisk(uid: string): void {
    fs.mkdirSync(this.onDisk(uid), { recursive: true, mode: 0o700 });
  }

  claimMemory(uid: string): Promise<void> {
    return this.inTurn(async () => {
      this.dropForeignLink();
      if (this.canMount) {
        fs.mkdirSync(this.memory, { recursive: true, mode: 0o700 });
        await mountTmpfs(this.memory);
      } else if (!fs.existsSync(this.memory)) this.borrowMemory();
      fs.mkdirSync(this.inMemory(uid), { recursive: true, mode: 0o700 });
    });
  }

  async release(uid: string): Promise<void> {
    this.dropForeignLink();
    await removeTree(this.onDisk(uid));
    await removeTree(this.inMemory(uid));
    await this.inTurn(() => this.freeUnusedMemory());
  }

  async releaseAllBut(uids: ReadonlySet<string>): Promise<void> {
    this.dropForeignLink();
    for (const uid of new Set([...namesIn(this.disk), ...namesIn(this.memory)])) {
      if (uids.has(uid)) continue;
      // One pod's remains must not keep the agent from starting.
      await this.release(uid).catch((error: unknown) => {
        this.logger.warn({ uid, error: String(error) }, "could not remove a pod's volumes");
      });
    }
    await this.inTurn(() => this.freeUnusedMemory());
  }

  private async freeUnusedMemory(): Promise<void> {
    if (!fs.existsSync(this.memory) || namesIn(this.memory).length > 0) return;
    if (fs.lstatSync(this.memory).isSymbolicLink()) fs.rmdirSync(fs.readlinkSync(this.memory));
    await removeTree(this.memory);
  }

  private borrowMemory(): void {
    const tmpfs = ["/dev/shm", process.env.XDG_RUNTIME_DIR].find(isUsableTmpfs);
    if (!tmpfs) {
      this.logger.warn({ directory: this.memory }, "found no tmpfs, so pods' Secrets and tokens are on disk");
      fs.mkdirSync(this.memory, 0o700);
      return;
    }
    const directory = join(tmpfs, `reddwarf-${randomBytes(8).toString("hex")}`);
    // The link comes first, so that there is never a directory that a later agent can't find.
    fs.symlinkSync(directory, this.memory);
    fs.mkdirSync(directory, 0o700);
  }

  /** After the host has restarted, the link leads nowhere, or to whatever another user has put there. */
  private dropForeignLink(): void {
    if (!fs.lstatSync(this.memory, { throwIfNoEntry: false })?.isSymbolicLink()) return;
    const target = fs.lstatSync(fs.readlinkSync(this.memory), { throwIfNoEntry: false });
    if (!target?.isDirectory() || target.uid !== process.getuid?.()) fs.unlinkSync(this.memory);
  }

  private inTurn(change: () => Promise<void>): Promise<void> {
    const done = this.lastChange.then(change);
    this.lastChange = done.catch(() => undefined);
    return done;
  }
}

export function storageOf({ directory, runtime, logger }: ProvisionHost): Storage {
  const { name, features, volumeDirectory } = runtime;
  return new Storage(join(directory, `${name}-volumes`), features.has("isolation"), logger, volumeDirectory);
}

function isUsableTmpfs(path: string | undefined): boolean {
  try {
    fs.accessSync(path ?? "", fs.constants.W_OK);
    return fs.statfsSync(path ?? "").type === TMPFS_MAGIC;
  } catch {
    return false;
  }
}
