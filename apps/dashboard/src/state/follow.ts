import { backoffMs, withQuery } from "@reddwarf/client";
import { type ApiObject, isGone, keyOf } from "@reddwarf/core";
import type { Form } from "../api/forms";
import { call, hasCode } from "../api/http";
import { pause } from "../api/pause";
import { watch } from "../api/watch-socket";
import { batched, every, type Producer } from "./source";

type Selectors = Readonly<Record<string, string | undefined>>;

const RENDER_GAP_MS = 250;
const RETRY = { firstMs: 100, maxMs: 5000 };
const POLL_MS = 5000;
/** The user may only list, or the kind has no watch, or another server has it. */
const UNWATCHABLE = [403, 405, 421];
const FROM_SCRATCH = { sendInitialEvents: true, resourceVersionMatch: "NotOlderThan" };

export async function list<T extends ApiObject>(path: string, form: Form<T>, signal?: AbortSignal) {
  return form.itemsOfList(await call(path, { accept: form.accept, signal }));
}

/** Keeps a list in step with the server: a dropped watch resumes, and an expired one lists again. */
export function follow<T extends ApiObject>(
  path: string,
  selectors: Selectors,
  form: Form<T>,
): Producer<T[]> {
  return async (outlet) => {
    const { put, fail, stop } = outlet;
    let shown = new Map<string, T>();
    let resourceVersion: string | undefined;
    let failures = 0;
    const publish = batched(RENDER_GAP_MS, () => put([...shown.values()]));

    function watchOn(): Promise<void> {
      // A new list fills a map of its own, which takes the old one's place at the bookmark that ends it.
      const items = resourceVersion ? shown : new Map<string, T>();
      const start = resourceVersion ? { resourceVersion } : FROM_SCRATCH;
      return watch(
        withQuery(path, { watch: true, allowWatchBookmarks: true, ...start, ...selectors }),
        form.accept,
        ({ type, object }) => {
          for (const item of type === "BOOKMARK" ? [] : form.itemsOfEvent(object)) {
            if (type === "DELETED") items.delete(keyOf(item.metadata));
            else items.set(keyOf(item.metadata), item);
          }
          if (items !== shown && type !== "BOOKMARK") return;
          if (items !== shown || type !== "BOOKMARK") publish();
          shown = items;
          failures = 0;
          resourceVersion = (object as ApiObject).metadata.resourceVersion;
        },
        stop,
      );
    }

    while (!stop.aborted) {
      try {
        await watchOn();
      } catch (error) {
        if (hasCode(error, ...UNWATCHABLE))
          return every(POLL_MS, () => list(withQuery(path, selectors), form, stop))(outlet);
        if (!isGone(error)) fail(error);
        resourceVersion = undefined;
      }
      await pause(backoffMs(RETRY, ++failures), stop);
    }
  };
}
