import { randomBytes } from "node:crypto";
import { constants, existsSync } from "node:fs";
import { access, mkdir, open, readFile, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { getSystemErrorMap } from "node:util";
import { errorCode, UserError } from "./user-error";

export async function readFileIfPresent(path: string): Promise<string | undefined> {
  return readFile(path, "utf8").catch((error: unknown) => {
    if (errorCode(error) === "ENOENT") return undefined;
    throw error;
  });
}

/** A reader, or a crash, finds the old content or the new, never a part. */
export async function writeFileAtomically(path: string, content: string, mode = 0o600): Promise<void> {
  const temporary = `${path}.${randomBytes(4).toString("hex")}.tmp`;
  const file = await open(temporary, "wx", mode);
  try {
    await file.writeFile(content);
    await file.sync();
  } catch (error) {
    await rm(temporary, { force: true });
    // The error of a call on an open file doesn't name it.
    throw Object.assign(error as Error, { message: `cannot write ${path}: ${causeOf(error)}` });
  } finally {
    await file.close();
  }
  await rename(temporary, path);
}

/** Makes the directory if it is missing, and refuses one that can't be written. */
export async function ensureDataDir(dataDir: string): Promise<void> {
  // A recursive mkdir would blame a read-only file system on a missing file.
  await checkDataDir(dataDir);
  await mkdir(dataDir, { recursive: true, mode: 0o700 }).catch((error: unknown) =>
    refuseDataDir(dataDir, error),
  );
}

/** Refuses a directory that can't be written, or made. */
export async function checkDataDir(dataDir: string): Promise<void> {
  let nearest = dataDir;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  await access(`${nearest}/.`, constants.W_OK).catch((error: unknown) => refuseDataDir(dataDir, error));
}

function refuseDataDir(dataDir: string, error: unknown): never {
  throw new UserError(`cannot use the data directory ${dataDir}: ${causeOf(error)}`);
}

/** A system call's failure in plain words, such as "permission denied". */
export function causeOf(error: unknown): string {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? message;
}
