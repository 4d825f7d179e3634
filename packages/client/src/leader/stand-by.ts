import { type Lease, Leases } from "@reddwarf/core";
import { WatchSet, type WatchSetOptions } from "../watch-set";
import { aborted } from "../work-queue";
import { isFreeFor } from "./lease";

/**
 * Resolves with the lease once it is free or has run out. Two hosts' clocks are never compared: it has run out
 * when this process has seen it unchanged for as long as it lasts.
 */
export async function standBy(
  taken: Lease,
  identity: string,
  { client, logger, signal }: WatchSetOptions,
): Promise<Lease | undefined> {
  const waiting = new AbortController();
  const end = () => waiting.abort();
  let latest: Lease | undefined;
  let timer: NodeJS.Timeout | undefined;
  const observe = (lease: Lease, isDeleted = false) => {
    clearTimeout(timer);
    // A leader whose lease was deleted goes on until its next renewal, so that frees nothing at once.
    timer = setTimeout(end, isFreeFor(identity, lease) ? 0 : (lease.spec.leaseDurationSeconds ?? 0) * 1000);
    latest = isDeleted ? undefined : lease;
  };
  observe(taken);

  const { namespace, name } = taken.metadata;
  new WatchSet({ client, logger, signal: waiting.signal })
    .watch(Leases, { namespace, fieldSelector: `metadata.name=${name}` })
    .subscribe(({ type, object }) => observe(object, type === "DELETED"));
  signal.addEventListener("abort", end);
  if (!signal.aborted) await aborted(waiting.signal);
  signal.removeEventListener("abort", end);
  end();
  clearTimeout(timer);
  return latest;
}
