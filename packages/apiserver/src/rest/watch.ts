import type { Kind } from "../kinds/kind";
import { collectionOf } from "../kinds/storage";
import type { Store } from "../store/store";
import { badRequest } from "./errors";
import { integerParameter, switchParameter, validateOptions } from "./options";
import { ReadingWatcher } from "./reading-watcher";
import type { ApiRequest, WatchReply } from "./request";
import { catchUpTo, revisionParameter } from "./revisions";
import { customFilter, selectionOf } from "./selection";

/** Node fires a longer timer at once. */
const TIMEOUT_MS_MAX = 2 ** 31 - 1;

export async function openWatch(store: Store, kind: Kind, request: ApiRequest): Promise<WatchReply> {
  const { query } = request;
  if (query.has("at")) throw badRequest("a watch is of the present, and takes no at");
  const selection = selectionOf(kind, request);
  const asked = revisionParameter(query);
  const timeoutSeconds = integerParameter(query, "timeoutSeconds") ?? 0;
  const sendsBookmarks = switchParameter(query, "allowWatchBookmarks") ?? false;
  const streamsList = switchParameter(query, "sendInitialEvents");
  validateOptions("ListOptions", (root) => {
    const match = query.get("resourceVersionMatch");
    const field = root.at("resourceVersionMatch");
    if (streamsList !== undefined && match !== "NotOlderThan")
      field.forbidden("must be NotOlderThan with sendInitialEvents");
    if (streamsList === undefined && match) field.forbidden("a watch takes this only with sendInitialEvents");
    if (match && match !== "NotOlderThan") field.notSupported(match, ["NotOlderThan"]);
  });

  // A revision that is still ahead after this comes from a lost history: the watch itself answers it with 410.
  if (streamsList) await catchUpTo(store, asked);
  else if (asked === undefined || asked > store.revision) await store.sync();

  const beginsWithState = streamsList ?? !asked;
  const source = store.watch(
    collectionOf(kind),
    selection,
    beginsWithState ? undefined : asked || store.revision,
  );
  const watcher = kind.custom
    ? new ReadingWatcher(source, kind.custom, customFilter(kind, selection))
    : source;
  if (streamsList && sendsBookmarks)
    watcher.push({ type: "BOOKMARK", revision: store.revision, endsInitialEvents: true });
  const timeoutMs = timeoutSeconds > 0 ? Math.min(timeoutSeconds * 1000, TIMEOUT_MS_MAX) : undefined;
  return { type: "watch", kind, watcher, revision: () => store.revision, sendsBookmarks, timeoutMs };
}
