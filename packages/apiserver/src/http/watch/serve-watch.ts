import type { WatchReply } from "../../rest/request";
import { endsWatch, type WatchItem } from "../../store/cache/watcher";
import type { Exchange } from "../exchange";
import type { Presenter } from "../presenter";
import { type Frame, openTransport, type WatchTransport } from "./transports";

const WRITE_BYTES = 64 * 1024;
const BOOKMARK_INTERVAL_MS = 20_000;
/** How long a client may take to read the end of a watch. */
const GOODBYE_MS = 5000;

const opening = (type: string) => Buffer.from(`{"type":"${type}","object":`);
const OPENINGS = {
  ADDED: opening("ADDED"),
  MODIFIED: opening("MODIFIED"),
  DELETED: opening("DELETED"),
  BOOKMARK: opening("BOOKMARK"),
  ERROR: opening("ERROR"),
};
const CLOSING = Buffer.from("}");

/** For how long a watch may go on. */
export interface Tenure {
  readonly signal: AbortSignal;
  /** False once the caller's credentials or rights are gone. */
  readonly isAllowed: () => boolean;
  readonly onStart: () => void;
  /** Called once, also for a watch that never starts. */
  readonly onEnd: (hasFallenBehind: boolean) => void;
}

/** Sends a watcher's events to its client, as fast as that reads them, until either side or its tenure ends it. */
export function serveWatch(
  exchange: Exchange,
  reply: WatchReply,
  presenter: Presenter,
  tenure: Tenure,
): void {
  const { socket } = exchange.request;
  // The client may have left while the watch was being opened, or may leave during a handshake.
  const onClose = () => abandon(reply, tenure);
  if (socket.destroyed) {
    onClose();
    return;
  }
  socket.once("close", onClose);
  openTransport(exchange, (transport) => {
    socket.off("close", onClose);
    pump(transport, reply, presenter, tenure);
  });
}

export function abandon({ watcher }: WatchReply, { onEnd }: Tenure): void {
  watcher.close();
  onEnd(false);
}

export function pump(
  transport: WatchTransport,
  reply: WatchReply,
  presenter: Presenter,
  { signal, isAllowed, onStart, onEnd }: Tenure,
): void {
  const { watcher } = reply;
  const { stream } = transport;
  let isOpen = true;

  function flush(): void {
    if (watcher.hasFallenBehind) stream.destroy();
    if (!isAllowed()) end();
    while (isOpen && !stream.destroyed && !stream.writableNeedDrain) {
      const items = watcher.take(WRITE_BYTES);
      if (items.length === 0) return;
      transport.send(items.map((item) => frameOf(item, presenter, reply.sendsBookmarks)));
      if (endsWatch(items.at(-1))) end();
    }
  }

  // It queues behind all that the watcher has been offered, so it never overtakes an event.
  function bookmark(): void {
    watcher.push({ type: "BOOKMARK", revision: reply.revision() });
    flush();
  }

  function finish(): void {
    bookmark();
    end();
  }

  function end(): void {
    if (!isOpen) return;
    release();
    transport.end();
    const cutOff = setTimeout(() => stream.destroy(), GOODBYE_MS).unref();
    stream.once("close", () => clearTimeout(cutOff));
  }

  function release(): void {
    if (isOpen) onEnd(watcher.hasFallenBehind);
    isOpen = false;
    watcher.close();
    clearInterval(bookmarks);
    clearTimeout(deadline);
    signal.removeEventListener("abort", finish);
  }

  const bookmarks = setInterval(bookmark, BOOKMARK_INTERVAL_MS);
  const deadline = reply.timeoutMs === undefined ? undefined : setTimeout(finish, reply.timeoutMs);
  signal.addEventListener("abort", finish);
  stream.on("drain", flush).once("close", release);
  watcher.onReady = flush;
  onStart();
  if (signal.aborted) finish();
  else flush();
}

function frameOf(item: WatchItem, presenter: Presenter, sendsBookmarks: boolean): Frame {
  const wrap = (object: Buffer) => [OPENINGS[item.type], object, CLOSING];
  if (item.type === "ERROR")
    return { json: wrap(Buffer.from(JSON.stringify(item.error.toStatus()))), revision: undefined };
  if (item.type !== "BOOKMARK")
    return { json: wrap(presenter.object(item.object)), revision: item.object.revision };
  const { revision, endsInitialEvents } = item;
  const metadata = {
    resourceVersion: String(revision),
    annotations: endsInitialEvents ? { "k8s.io/initial-events-end": "true" } : undefined,
  };
  return {
    json: sendsBookmarks ? wrap(Buffer.from(JSON.stringify({ ...presenter.typeMeta, metadata }))) : [],
    revision,
  };
}
