import { StatusError } from "@reddwarf/core";
import type { Store } from "../store/store";
import { badRequest } from "./errors";

/** The `resourceVersion` parameter. Undefined asks for the latest state, and 0 for any. */
export function revisionParameter(query: URLSearchParams): number | undefined {
  const text = query.get("resourceVersion");
  if (!text) return undefined;
  if (!/^\d{1,20}$/.test(text))
    throw badRequest(
      `resourceVersion must be a number from an earlier answer, but is ${JSON.stringify(text)}`,
    );
  return Number(text);
}

/** Brings the cache up to `revision`, or with none, up to the present. */
export async function catchUpTo(store: Store, revision: number | undefined): Promise<void> {
  if (revision === undefined || revision > store.revision) await store.sync();
  if (revision === undefined || revision <= store.revision) return;
  const causes = [{ reason: "ResourceVersionTooLarge", message: "Too large resource version" }];
  const message = `Too large resource version: ${revision}, current: ${store.revision}`;
  throw new StatusError(504, "Timeout", message, { causes, retryAfterSeconds: 1 });
}
