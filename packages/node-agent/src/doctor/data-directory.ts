import { accessSync, constants, existsSync, statfsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { errorCode } from "@reddwarf/daemon";
import { type Finding, ok, problem, warning } from "./finding";

const FREE_BYTES = { min: 16 * 2 ** 20, comfortable: 2 * 2 ** 30 };

export function nearestExisting(path: string): string {
  return existsSync(path) || path === dirname(path) ? path : nearestExisting(dirname(path));
}

export function examineDataDirectory(dataDir: string): Finding[] {
  const existing = nearestExisting(dataDir);
  if (!statSync(existing).isDirectory())
    return [problem(`${existing} is not a directory`, "Give another --data-dir.")];
  try {
    accessSync(existing, constants.R_OK | constants.W_OK | constants.X_OK);
  } catch (error) {
    const mend = errorCode(error) === "EROFS" ? "Mount it writable" : "Run as its owner";
    return [problem(`you can't write to ${existing}`, `${mend}, or give another --data-dir.`)];
  }
  const { bavail, bsize } = statfsSync(existing);
  // illumos counts in fragments, whose size Node doesn't tell. That of ZFS is 512 bytes.
  const freeBytes = bavail * (process.platform === "sunos" ? 512 : bsize);
  return [
    ok(`the data directory ${dataDir} ${existing === dataDir ? "is writable" : "can be made"}`),
    judgeFreeSpace(existing, freeBytes),
  ];
}

export function judgeFreeSpace(place: string, bytes: number): Finding {
  const size = bytes < 2 ** 30 ? `${Math.floor(bytes / 2 ** 20)} MiB` : `${(bytes / 2 ** 30).toFixed(1)} GiB`;
  if (bytes >= FREE_BYTES.comfortable) return ok(`${place} has ${size} free`);
  const judge = bytes < FREE_BYTES.min ? problem : warning;
  return judge(`${place} has only ${size} free`, "Make room for images, logs and data: 2 GiB is a start.");
}
