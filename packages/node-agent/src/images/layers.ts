import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { digestOf, hexOf } from "./digest";
import { ignoreMissing } from "./errors";
import type { LayerProgress, OnProgress } from "./image";
import type { UnpackRequest } from "./layer/unpack";
import type { LayerDescriptor } from "./manifest";
import { SharedWork } from "./shared-work";
import type { Workspaces } from "./workspace";

/** Gives the path of a layer's blob, which it may put into the workspace. */
export type FetchLayer = (
  layer: LayerDescriptor,
  workspace: string,
  onBytes: (doneBytes: number) => void,
  signal: AbortSignal,
) => Promise<string>;

export interface StackedLayer extends LayerDescriptor {
  readonly id: string;
}

/** Where a pull or an import gets its layers, and whom it tells. */
interface Supply {
  readonly fetch: FetchLayer;
  readonly report: OnProgress;
}

/**
 * How a layer unpacks depends on those below it, so its id covers them too.
 * Ids are short because all of an image's must fit into the options of one mount.
 */
export function stackLayers(layers: readonly LayerDescriptor[]): StackedLayer[] {
  let chain = "";
  return layers.map((layer) => {
    chain = digestOf(`${chain} ${layer.diffId}`);
    return { ...layer, id: hexOf(chain).slice(0, 32) };
  });
}

/** Unpacked layers. Each appears by one rename, so one that is there is whole. */
export class Layers {
  private readonly work = new SharedWork<void, LayerProgress>();

  constructor(
    private readonly directory: string,
    private readonly workspaces: Workspaces,
    private readonly imageBytesMax: number,
  ) {}

  path(id: string): string {
    return join(this.directory, id, "fs");
  }

  idAt(path: string): string {
    return basename(dirname(path));
  }

  has(id: string): boolean {
    return existsSync(this.path(id));
  }

  async sizeBytes(stack: readonly StackedLayer[]): Promise<number> {
    const sizes = await Promise.all(
      stack.map(({ id }) => readFile(join(this.directory, id, "size"), "utf8")),
    );
    return sizes.reduce((total, size) => total + Number(size), 0);
  }

  /** Fetches the missing layers side by side, and unpacks them from the lowest up. The caller has leased them. */
  async ensure(
    stack: readonly StackedLayer[],
    { fetch, report }: Supply,
    signal: AbortSignal,
  ): Promise<void> {
    for (;;) {
      const at = stack.findLastIndex(({ id }) => !this.has(id));
      const layer = stack[at];
      if (!layer) return;
      const add = (signal: AbortSignal, report: OnProgress) =>
        this.add(layer, stack.slice(0, at), { fetch, report }, signal);
      const isOthers = this.work.has(layer.id);
      await this.work.join(layer.id, add, signal, report).catch((error: unknown) => {
        // Another pull's registry or login may fail where ours would not.
        if (!isOthers || signal.aborted) throw error;
      });
    }
  }

  /** Moves every layer that isn't among `needed`, or is damaged, into the workspace of a removal. */
  async removeAllBut(needed: ReadonlySet<string>, workspace: string): Promise<void> {
    for (const id of await readdir(this.directory)) {
      if (needed.has(id) && this.has(id)) continue;
      await rename(join(this.directory, id), join(workspace, id)).catch(ignoreMissing);
    }
  }

  private async add(
    layer: StackedLayer,
    below: readonly StackedLayer[],
    supply: Supply,
    outer: AbortSignal,
  ): Promise<void> {
    const progress = (phase: LayerProgress["phase"]) => (doneBytes: number) =>
      supply.report({ digest: layer.digest, phase, doneBytes, totalBytes: layer.size });
    const finished = new AbortController();
    const signal = AbortSignal.any([outer, finished.signal]);
    const lower = this.ensure(below, supply, signal);
    const own = this.workspaces.use("work", async (workspace) => {
      const blob = await supply.fetch(layer, workspace, progress("downloading"), signal);
      await lower;
      await this.unpack(layer, below, join(workspace, "layer"), {
        blob,
        onBytes: progress("unpacking"),
        signal,
      });
      progress("done")(layer.size);
    });
    try {
      await Promise.all([lower, own]);
    } finally {
      // If one has failed, the other stops and cleans up.
      finished.abort();
      await Promise.allSettled([lower, own]);
    }
  }

  private async unpack(
    { id, diffId }: StackedLayer,
    below: readonly StackedLayer[],
    staged: string,
    request: Pick<UnpackRequest, "blob" | "onBytes" | "signal">,
  ): Promise<void> {
    const { unpackLayer, syncToDisk } = await import("./layer/unpack");
    await mkdir(staged);
    const sizeBytes = await unpackLayer({
      ...request,
      diffId,
      directory: join(staged, "fs"),
      lowers: below.map(({ id }) => this.path(id)),
      limit: { usedBytes: await this.sizeBytes(below), maxBytes: this.imageBytesMax },
    });
    await writeFile(join(staged, "size"), String(sizeBytes));
    await syncToDisk(staged, request.signal);
    await rename(staged, join(this.directory, id)).catch((error: unknown) => {
      // Another process may have been quicker.
      if (!this.has(id)) throw error;
    });
  }
}
