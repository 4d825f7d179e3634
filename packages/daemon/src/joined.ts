import { join } from "node:path";
import { readFileIfPresent, writeFileAtomically } from "./files";
import { UserError } from "./user-error";

/** What `reddwarf join` has made of a data directory. */
export interface Joined {
  readonly nodeName: string;
  readonly controlPlane: boolean;
}

const pathIn = (dataDir: string) => join(dataDir, "joined.json");

export function writeJoined(dataDir: string, joined: Joined): Promise<void> {
  return writeFileAtomically(pathIn(dataDir), `${JSON.stringify(joined)}\n`);
}

/** Undefined where no host has joined. Whoever goes on to use a directory that can't be read says what is wrong with it. */
export async function readJoined(dataDir: string): Promise<Joined | undefined> {
  const text = await readFileIfPresent(pathIn(dataDir)).catch(() => undefined);
  try {
    return text === undefined ? undefined : (JSON.parse(text) as Joined);
  } catch {
    throw new UserError(`${pathIn(dataDir)} is damaged: remove it, and give --node-name`);
  }
}

/** It would otherwise found a second cluster there, under new keys. */
export function refuseNodesDirectory(dataDir: string, joined: Joined | undefined): void {
  if (!joined || joined.controlPlane) return;
  throw new UserError(
    `${dataDir} has joined a cluster as the node ${joined.nodeName}: run "reddwarf agent", or "reddwarf reset" to leave`,
  );
}
