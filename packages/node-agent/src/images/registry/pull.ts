import { join } from "node:path";
import { aborted } from "@reddwarf/client";
import { type NameRecord, nameRecord } from "../catalog";
import type { Credential } from "../credentials";
import { digestOf, isDigest } from "../digest";
import { ImageError, SourceError } from "../errors";
import type { ImageFlags } from "../flags";
import type { OnProgress } from "../image";
import type { FetchLayer } from "../layers";
import { checkDigest, resolveImage } from "../manifest";
import type { Platform } from "../platform";
import type { Reference } from "../reference";
import type { Shelf } from "../shelf";
import type { Dial } from "./dial";
import { endpointsFor } from "./endpoints";
import type { Patience } from "./http";
import { Repository } from "./repository";

export interface PullRequest {
  readonly reference: Reference;
  readonly credentials: readonly Credential[];
  readonly platforms: readonly Platform[];
  /** What the name stands for on this node now. */
  readonly known: NameRecord | undefined;
  readonly report: OnProgress;
}

const DOWNLOADS_MAX = 3;

/** Tries each mirror and each login in turn. A fault of the image or of this node ends the pull at once. */
export async function pull(
  shelf: Shelf,
  settings: ImageFlags & { readonly patience?: Patience; readonly dial?: Dial },
  request: PullRequest,
  signal: AbortSignal,
): Promise<NameRecord> {
  const failures = new Set<string>();
  for (const endpoint of endpointsFor(request.reference, request.credentials, settings)) {
    try {
      return await pullFrom(
        new Repository(endpoint, settings.patience, settings.dial),
        shelf,
        request,
        signal,
      );
    } catch (error) {
      if (!(error instanceof SourceError) || signal.aborted) throw error;
      failures.add(error.message);
    }
  }
  throw new ImageError([...failures].join("; then "));
}

async function pullFrom(
  repository: Repository,
  shelf: Shelf,
  { reference, platforms, known, report }: PullRequest,
  signal: AbortSignal,
): Promise<NameRecord> {
  const { version } = reference;
  if (known?.repoDigest) {
    // If this fails, the full request will say why.
    const current = await repository.currentDigest(version, signal).catch(() => undefined);
    if (isDigest(current) && known.repoDigest.endsWith(current)) return known;
  }
  const top = await repository.read("manifests", version, signal);
  const digest = digestOf(top, isDigest(version) ? version : undefined);
  if (isDigest(version)) checkDigest(version, digest);
  const resolved = await resolveImage(top, platforms, (kind, { digest }) =>
    repository.read(kind, digest, signal),
  );
  const blueprint = { ...resolved, preferredOs: platforms[0]?.os };

  const inTurn = limiter(DOWNLOADS_MAX);
  const fetchLayer: FetchLayer = async (layer, workspace, onBytes, signal) => {
    const path = join(workspace, "blob");
    await inTurn(() => repository.download(layer, path, onBytes, signal), signal);
    return path;
  };
  await shelf.add({ blueprint, references: [reference], digest, fetchLayer }, report, signal);
  return nameRecord(reference, blueprint, digest);
}

/** Runs so many tasks at a time, in the order of asking. One that is aborted goes at once, to fail. */
function limiter(max: number): (task: () => Promise<void>, signal: AbortSignal) => Promise<void> {
  const running = new Set<Promise<unknown>>();
  return async (task, signal) => {
    while (running.size >= max && !signal.aborted) await Promise.race([...running, aborted(signal)]);
    const result = task();
    const slot: Promise<unknown> = result.catch(() => undefined).then(() => running.delete(slot));
    running.add(slot);
    return result;
  };
}
