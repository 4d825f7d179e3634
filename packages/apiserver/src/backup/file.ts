// A backup is gzipped JSON lines: a header, the keys, the objects as Redis holds them, and an end that counts them.
import { createInterface } from "node:readline";
import { Readable, type Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { isJsonObject, REDDWARF_VERSION, timestamp } from "@reddwarf/core";
import { errorCode, UserError } from "@reddwarf/daemon";

const BACKUP_FORMAT = 1;
const FILE_NAME = /^(admin\.token|redis\.password|pki\/\w[\w.-]*)$/;

export interface Backup {
  readonly revision: number;
  readonly takenAt: string;
  /** The key that is in force for Secrets. */
  readonly secretsKey: string | undefined;
  /** By their paths in a data directory. */
  readonly files: ReadonlyMap<string, string>;
  readonly objects: ReadonlyMap<string, { readonly revision: number; readonly value: string }>;
}

export function writeBackup(backup: Omit<Backup, "takenAt">, output: Writable): Promise<void> {
  const { revision, secretsKey, files, objects } = backup;
  function* records() {
    yield { reddwarfBackup: BACKUP_FORMAT, by: REDDWARF_VERSION, takenAt: timestamp(), revision, secretsKey };
    for (const [file, content] of files) yield { file, content };
    for (const [key, { revision, value }] of objects) yield { key, revision, value };
    yield { end: files.size + objects.size };
  }
  const lines = Readable.from(records()).map((record) => `${JSON.stringify(record)}\n`);
  return pipeline(lines, createGzip(), output);
}

/** Reads all of it, so a backup that is cut or damaged is refused before anything is done with it. */
export async function readBackup(input: Readable): Promise<Backup> {
  const files = new Map<string, string>();
  const objects = new Map<string, { revision: number; value: string }>();
  let header: Pick<Backup, "revision" | "takenAt" | "secretsKey"> | undefined;
  let count: unknown;
  for await (const record of recordsIn(input)) {
    const { file, content, key, revision, value, end } = record;
    if (!header) header = readHeader(record);
    else if (typeof key === "string" && typeof revision === "number" && typeof value === "string")
      objects.set(key, { revision, value });
    else if (typeof file === "string" && FILE_NAME.test(file) && typeof content === "string")
      files.set(file, content);
    else if (end === undefined) throw new UserError("it is damaged: it holds a record of no known kind");
    else count = end;
  }
  if (!header) throw new UserError("it is empty");
  if (count !== files.size + objects.size) throw new UserError("it is cut short");
  return { ...header, files, objects };
}

function readHeader({ reddwarfBackup: format, revision, takenAt, secretsKey }: Record<string, unknown>) {
  if (typeof format !== "number" || typeof revision !== "number" || typeof takenAt !== "string")
    throw foreign();
  if (format > BACKUP_FORMAT)
    throw new UserError(`it has format ${format}, but this Reddwarf knows only ${BACKUP_FORMAT}: upgrade it`);
  return { revision, takenAt, secretsKey: typeof secretsKey === "string" ? secretsKey : undefined };
}

const foreign = () => new UserError("it is not a backup of Reddwarf");

async function* recordsIn(input: Readable): AsyncIterable<Record<string, unknown>> {
  const text = createGunzip();
  pipeline(input, text).catch(() => undefined);
  let isBegun = false;
  try {
    for await (const line of createInterface({ input: text })) {
      const record: unknown = JSON.parse(line);
      if (!isJsonObject(record)) throw new SyntaxError("not a record");
      isBegun = true;
      yield record;
    }
  } catch (error) {
    if (error instanceof Error && "syscall" in error) throw error;
    if (errorCode(error) === "Z_BUF_ERROR") throw new UserError("it is cut short");
    const isOtherFile = !isBegun && (error instanceof SyntaxError || String(error).includes("header"));
    throw isOtherFile ? foreign() : new UserError(`it is damaged: ${(error as Error).message}`);
  }
}
