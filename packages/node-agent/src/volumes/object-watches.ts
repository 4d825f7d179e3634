import type { Sink, WatchSet } from "@reddwarf/client";
import { type ConfigMap, ConfigMaps, type Resource, type Secret, Secrets } from "@reddwarf/core";

export interface Reference {
  readonly kind: "ConfigMap" | "Secret";
  readonly name: string;
}

/** The values of a ConfigMap or Secret. */
export interface Entries {
  readonly values: ReadonlyMap<string, Buffer>;
  /** A ConfigMap's `binaryData`, which can be files but not variables. */
  readonly binary: ReadonlyMap<string, Buffer>;
}

export interface WatchedObject {
  readonly state: Entries | "absent" | "unread";
}

interface Watch {
  state: WatchedObject["state"];
  readonly listeners: Set<() => void>;
  readonly stop: AbortController;
}

const RESOURCES: Record<Reference["kind"], Resource<ConfigMap | Secret>> = {
  ConfigMap: ConfigMaps,
  Secret: Secrets,
};

/** A node may watch only what its pods name, so each object has a watch of its own, which those pods share. */
export class ObjectWatches {
  private readonly watches = new Map<string, Watch>();

  constructor(private readonly watchSet: WatchSet) {}

  /** Follows an object until the signal fires. */
  follow(namespace: string, reference: Reference, onChange: () => void, signal: AbortSignal): WatchedObject {
    signal.throwIfAborted();
    const key = `${reference.kind}/${namespace}/${reference.name}`;
    const watch = this.watches.get(key) ?? this.open(namespace, reference);
    this.watches.set(key, watch);
    const listener = () => onChange();
    watch.listeners.add(listener);
    signal.addEventListener("abort", () => {
      watch.listeners.delete(listener);
      if (watch.listeners.size > 0) return;
      this.watches.delete(key);
      watch.stop.abort();
    });
    return watch;
  }

  private open(namespace: string, { kind, name }: Reference): Watch {
    const watch: Watch = { state: "unread", listeners: new Set(), stop: new AbortController() };
    const become = (state: Watch["state"]) => {
      watch.state = state;
      for (const listener of watch.listeners) listener();
    };
    const sink: Sink<ConfigMap | Secret, Entries> = {
      pick: (object) => entriesOf(kind, object),
      replace: ([entries]) => become(entries ?? "absent"),
      apply: ({ type, object }) => become(type === "DELETED" ? "absent" : entriesOf(kind, object)),
    };
    const fieldSelector = `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}`;
    void this.watchSet.feed(RESOURCES[kind], { namespace, fieldSelector, signal: watch.stop.signal }, sink);
    return watch;
  }
}

function entriesOf(kind: Reference["kind"], { data, binaryData }: ConfigMap): Entries {
  const decode = (texts: Record<string, string> = {}, encoding: BufferEncoding) =>
    new Map(Object.entries(texts).map(([key, text]) => [key, Buffer.from(text, encoding)]));
  return {
    values: decode(data, kind === "Secret" ? "base64" : "utf8"),
    binary: decode(binaryData, "base64"),
  };
}
