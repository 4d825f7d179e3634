import { type FileHandle, mkdir, open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { errorCode } from "@reddwarf/daemon";

/** What may wait for a slow disk. */
const WAITING_BYTES_MAX = 16 * 2 ** 20;

export interface RotationOptions {
  readonly path: string;
  readonly bytesMax: number;
  /** How many full files are kept, as PATH.1, which is the newest, to PATH.N. */
  readonly backups: number;
  readonly onWritten: (lines: number) => void;
  readonly onLost: (lines: number, cause: unknown) => void;
}

/** Appends lines in the background. A disk that is full or slow costs lines, and never makes a caller wait. */
export class RotatingFile {
  private waiting: Buffer[] = [];
  private waitingBytes = 0;
  private draining: Promise<void> | undefined;

  private constructor(private readonly options: RotationOptions) {}

  /** Rejects if the file can't be written to. */
  static async open(options: RotationOptions): Promise<RotatingFile> {
    await mkdir(dirname(options.path), { recursive: true, mode: 0o700 });
    await (await openToAppend(options.path)).close();
    return new RotatingFile(options);
  }

  append(line: string): void {
    if (this.waitingBytes > WAITING_BYTES_MAX) {
      this.options.onLost(1, "the disk does not keep up");
      return;
    }
    const bytes = Buffer.from(`${line}\n`);
    this.waiting.push(bytes);
    this.waitingBytes += bytes.length;
    this.draining ??= this.drain();
  }

  async flushed(): Promise<void> {
    await this.draining;
  }

  private async drain(): Promise<void> {
    while (this.waiting.length > 0) {
      const lines = this.waiting;
      [this.waiting, this.waitingBytes] = [[], 0];
      try {
        while (lines.length > 0) if (await this.writeWhatFits(lines)) await this.rotate();
      } catch (error) {
        this.options.onLost(lines.length, error);
      }
    }
    this.draining = undefined;
  }

  /**
   * Takes what it has written out of `lines`, and resolves with whether the file is full. It opens the file each
   * time, so another program may move it away.
   */
  private async writeWhatFits(lines: Buffer[]): Promise<boolean> {
    const file = await openToAppend(this.options.path);
    try {
      const stats = await file.stat();
      let room = stats.isFile() ? this.options.bytesMax - stats.size : Infinity;
      const tooMany = lines.findIndex(({ length }) => (room -= length) < 0);
      const count = tooMany < 0 ? lines.length : Math.max(tooMany, stats.size === 0 ? 1 : 0);
      await file.appendFile(Buffer.concat(lines.slice(0, count))).catch(async (error: unknown) => {
        // Half a line would spoil the next one too.
        if (stats.isFile()) await file.truncate(stats.size);
        throw error;
      });
      this.options.onWritten(lines.splice(0, count).length);
      return lines.length > 0;
    } finally {
      await file.close();
    }
  }

  private async rotate(): Promise<void> {
    const { path, backups } = this.options;
    const nameOf = (age: number) => (age === 0 ? path : `${path}.${age}`);
    await rm(nameOf(backups), { force: true });
    for (let age = backups; age > 0; age--) {
      await rename(nameOf(age - 1), nameOf(age)).catch((error: unknown) => {
        if (errorCode(error) !== "ENOENT") throw error;
      });
    }
  }
}

function openToAppend(path: string): Promise<FileHandle> {
  return open(path, "a", 0o600);
}
