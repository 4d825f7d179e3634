import { open, readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { addAbortSignal } from "node:stream";
import { readFileIfPresent, UserError } from "@reddwarf/daemon";
import { type Credential, parseDockerConfig } from "./credentials";
import { shortDigest } from "./digest";
import { messageOf } from "./errors";
import { formatPlatform } from "./platform";
import { formatBytes, progressDisplay } from "./progress";
import { formatReference, parseReference } from "./reference";
import { ImageStore, type StoreOptions } from "./store";

export interface ActionFlags extends StoreOptions {
  readonly name?: string;
  readonly authFile?: string;
}

export async function importArchive(path: string, flags: ActionFlags): Promise<void> {
  if (path === "-" && process.stdin.isTTY) throw new UserError("pipe an archive in, or name its file");
  const input =
    path === "-" ? process.stdin : (await open(path)).createReadStream({ highWaterMark: 2 ** 20 });
  const store = await ImageStore.open(flags);
  const onProgress = progressDisplay(process.stderr);
  const names = await interruptibly((signal) =>
    store.import(addAbortSignal(signal, input), { name: flags.name, onProgress }, signal),
  );
  for (const name of names) console.log(`imported ${name}`);
}

export async function pull(names: readonly string[], flags: ActionFlags): Promise<void> {
  const fullNames = names.map((name) => formatReference(parseReference(name)));
  const credentials = await readCredentials(flags.authFile);
  const store = await ImageStore.open(flags);
  for (const name of fullNames) {
    const options = { policy: "Always", credentials, onProgress: progressDisplay(process.stderr) };
    const image = await interruptibly((signal) => store.ensure(name, options, signal));
    console.log(`pulled ${name} (${shortDigest(image.id)}, ${formatBytes(image.sizeBytes)})`);
  }
}

export async function list(flags: ActionFlags): Promise<void> {
  const images = await (await ImageStore.open(flags)).list();
  const rows = images.flatMap((image) => {
    const tags = image.names.filter((name) => !name.includes("@"));
    const facts = [
      shortDigest(image.id),
      formatPlatform(image),
      formatBytes(image.sizeBytes),
      String(image.holders.length),
    ];
    return (tags.length > 0 ? tags : [image.names[0] ?? "<none>"]).map((name) => [name, ...facts]);
  });
  const table = [["NAME", "ID", "PLATFORM", "SIZE", "PODS"], ...rows.sort()];
  const width = (column: number) => Math.max(...table.map((row) => row[column]?.length ?? 0));
  for (const row of table)
    console.log(
      row
        .map((cell, column) => cell.padEnd(width(column)))
        .join("   ")
        .trimEnd(),
    );
}

/** Goes on past a name that can't be removed, as rm does. */
export async function remove(names: readonly string[], flags: ActionFlags): Promise<void> {
  const store = await ImageStore.open(flags);
  const failures: string[] = [];
  for (const name of names) {
    await store.remove(name).then(
      (outcome) => console.log(`${outcome} ${name}`),
      (error: unknown) => failures.push(messageOf(error)),
    );
  }
  if (failures.length > 0) throw new UserError(failures.join("; "));
}

async function readCredentials(authFile: string | undefined): Promise<Credential[]> {
  const path = authFile ?? join(process.env.DOCKER_CONFIG ?? join(homedir(), ".docker"), "config.json");
  const text = await (authFile === undefined ? readFileIfPresent(path) : readFile(path, "utf8"));
  return text === undefined ? [] : parseDockerConfig(text, path);
}

/** The first Ctrl-C lets the work clean up after itself. */
async function interruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const interrupt = () => controller.abort(new UserError("interrupted"));
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  try {
    return await work(controller.signal);
  } finally {
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
  }
}
