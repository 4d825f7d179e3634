import { join } from "node:path";
import type { ClientConfig } from "@reddwarf/client";
import { jsonEqual } from "@reddwarf/core";
import { readFileIfPresent, writeFileAtomically } from "./files";

/** Of those that are no longer listed. They may only be down, and so are still worth a try. */
const FORMER_MAX = 4;

export function serversOf({ server, otherServers = [] }: ClientConfig): string[] {
  return [server, ...otherServers];
}

export function newestFirst(listed: readonly string[], known: readonly string[]): string[] {
  return [...new Set([...listed, ...known])].slice(0, new Set(listed).size + FORMER_MAX);
}

/** The URLs of the API servers that a daemon has heard of, kept across its restarts. */
export class KnownServers {
  private saving = Promise.resolve();

  private constructor(
    private readonly path: string,
    public urls: readonly string[],
  ) {}

  static async open(directory: string): Promise<KnownServers> {
    const path = join(directory, "known-servers");
    const lines = (await readFileIfPresent(path))?.split("\n") ?? [];
    return new KnownServers(
      path,
      lines.filter((line) => line.startsWith("https://") && URL.canParse(line)),
    );
  }

  /** `urls` has them at once, and the file when this resolves. */
  learn(listed: readonly string[]): Promise<void> {
    const urls = newestFirst(listed, this.urls);
    if (jsonEqual(urls, this.urls)) return Promise.resolve();
    this.urls = urls;
    const save = () => writeFileAtomically(this.path, `${urls.join("\n")}\n`);
    return (this.saving = this.saving.then(save, save));
  }
}
