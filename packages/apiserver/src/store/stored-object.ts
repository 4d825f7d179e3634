import type { ApiObject, Labels, ObjectRef } from "@reddwarf/core";

/** What the store needs to know about the objects of one collection. */
export interface Traits {
  readonly selectableFields?: Readonly<Record<string, (object: ApiObject) => string>>;
  claims?(object: ApiObject): readonly { readonly key: string }[];
}

/** The little of an object that selectors and claims need, so that the rest can stay encoded. */
interface Facts {
  readonly labels: Labels | undefined;
  readonly fields: Readonly<Record<string, string>> | undefined;
  readonly claims: readonly string[] | undefined;
}

/** Each node watches its own pods, so thousands of watches differ in this field alone. */
export const NODE_FIELD = "spec.nodeName";

/** A value begins with the name of its encoding. */
const JSON_ENCODING = "json:";
const UNVERSIONED = { resourceVersion: undefined };
const METADATA = Buffer.from('"metadata":{');

/** `pods/default/web`, or `nodes//a` for an object of the whole cluster. */
export function storageKey(collection: string, { namespace = "", name }: ObjectRef): string {
  return `${collection}/${namespace}/${name}`;
}

export function splitKey(key: string): [collection: string, namespace: string, name: string] {
  return key.split("/") as [string, string, string];
}

export const collectionIn = (key: string): string => key.slice(0, key.indexOf("/"));

/** Leaves out the resourceVersion, which only the commit decides, and puts `metadata` where it is found fast. */
export function encodeValue(object: ApiObject): string {
  const { kind, apiVersion } = object;
  const { name, generateName, namespace, uid } = object.metadata;
  const metadata = Object.assign({ name, generateName, namespace, uid }, object.metadata, UNVERSIONED);
  return JSON_ENCODING + JSON.stringify(Object.assign({ kind, apiVersion, metadata }, object, { metadata }));
}

/** One version of an object, held as the JSON that clients get. It is encoded once and never changes. */
export class StoredObject {
  private knownFacts: Facts | undefined;
  private sharedObject: ApiObject | undefined;
  /** Empty for an object of the whole cluster. */
  readonly namespace: string;

  private constructor(
    readonly key: string,
    readonly revision: number,
    readonly json: Buffer,
    private readonly traits: Traits,
  ) {
    this.namespace = key.slice(key.indexOf("/") + 1, key.lastIndexOf("/"));
  }

  /** From a value in the store. One who has just encoded it saves a parse by giving its `source`. */
  static decode(
    key: string,
    revision: number,
    value: Buffer,
    traits: Traits,
    source?: ApiObject,
  ): StoredObject {
    if (value.toString("latin1", 0, JSON_ENCODING.length) !== JSON_ENCODING)
      throw new Error(`${key} has an unknown encoding`);
    const split = value.indexOf(METADATA) + METADATA.length;
    const version = revision > 0 ? `"resourceVersion":"${revision}",` : "";
    // Memory of its own: a slice of a shared pool would keep all of that pool alive.
    const json = Buffer.allocUnsafeSlow(value.length - JSON_ENCODING.length + version.length);
    const at = value.copy(json, 0, JSON_ENCODING.length, split);
    value.copy(json, at + json.write(version, at, "latin1"), split);
    const stored = new StoredObject(key, revision, json, traits);
    // The cache asks at once for these, and for those of other objects perhaps never.
    if (source && (traits.claims ?? traits.selectableFields?.[NODE_FIELD]))
      stored.knownFacts = factsOf(source, traits);
    return stored;
  }

  /** Revision 0 stands for an object that was never stored. */
  static of(key: string, revision: number, object: ApiObject, traits: Traits): StoredObject {
    return StoredObject.decode(key, revision, Buffer.from(encodeValue(object)), traits);
  }

  /** Where `"metadata"` begins in `json`, after `kind` and `apiVersion`. */
  get metadataOffset(): number {
    return this.json.indexOf(METADATA);
  }

  /** A fresh copy, which the caller may change. */
  parse(): ApiObject {
    return JSON.parse(this.json.toString()) as ApiObject;
  }

  /** Parsed once and kept, for the few objects that many requests consult. It must not be changed. */
  get shared(): ApiObject {
    return (this.sharedObject ??= this.parse());
  }

  /** The same content under a later revision. */
  at(revision: number): StoredObject {
    return StoredObject.of(this.key, revision, this.parse(), this.traits);
  }

  get labels(): Labels | undefined {
    return this.facts.labels;
  }

  get claims(): readonly string[] {
    return (this.traits.claims && this.facts.claims) ?? [];
  }

  field(name: string): string {
    if (name === "metadata.name") return splitKey(this.key)[2];
    if (name === "metadata.namespace") return this.namespace;
    return this.facts.fields?.[name] ?? "";
  }

  private get facts(): Facts {
    return (this.knownFacts ??= factsOf(this.parse(), this.traits));
  }
}

function factsOf(object: ApiObject, traits: Traits): Facts {
  let fields: Record<string, string> | undefined;
  for (const name in traits.selectableFields)
    (fields ??= {})[name] = traits.selectableFields[name]?.(object) ?? "";
  return { labels: object.metadata.labels, fields, claims: traits.claims?.(object).map(({ key }) => key) };
}
