import { closeSync, fstatSync, openSync, statSync } from "node:fs";
import { errorCode } from "@reddwarf/daemon";

/** Each may be a full log that is on the disk for this reader alone. */
const HELD_MAX = 8;

/** The files that have been the log at a path. They are held open, so a slow reader outlives their rotation. */
export class Generations {
  private readonly files: number[] = [];
  private newestInode: number | undefined;

  constructor(private readonly path: string) {}

  /** False if there is no log. */
  openFirst(): boolean {
    try {
      this.open();
      return true;
    } catch (error) {
      if (errorCode(error) === "ENOENT") return false;
      throw error;
    }
  }

  get oldest(): number {
    const [file] = this.files;
    if (file === undefined) throw new Error("the log is closed");
    return file;
  }

  /** Whether the oldest is complete. */
  get isRotated(): boolean {
    return this.files.length > 1;
  }

  /** Takes hold of a file that has replaced the newest. */
  look(): void {
    if (this.files.length === 0 || this.files.length >= HELD_MAX) return;
    try {
      if (statSync(this.path).ino !== this.newestInode) this.open();
    } catch {
      // The container has been removed, and what we hold is all there is.
    }
  }

  dropOldest(): void {
    for (const file of this.files.splice(0, 1)) closeSync(file);
  }

  close(): void {
    for (const file of this.files.splice(0)) closeSync(file);
  }

  private open(): void {
    const file = openSync(this.path, "r");
    this.files.push(file);
    this.newestInode = fstatSync(file).ino;
  }
}
