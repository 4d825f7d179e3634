// How custom objects get from the version in which they are stored to the one that is asked for, and back.
import { type ApiObject, type CustomResourceDefinition, jsonEqual } from "@reddwarf/core";
import { StoredObject } from "../store/stored-object";
import { VersionSchema } from "./schema/version-schema";

/** Returns the objects in the same order, with the new `apiVersion`. */
export type Converter = (objects: readonly ApiObject[], apiVersion: string) => Promise<ApiObject[]>;

type Shown = StoredObject | Promise<StoredObject>;

export class Versions {
  private readonly schemas: ReadonlyMap<string, VersionSchema>;
  private readonly storageVersion: string;
  /** What the JSON of an object in the storage version begins with. */
  private readonly storedHead: Buffer;
  /** By apiVersion. An object is converted once, however many list and watch it. */
  private readonly shown = new Map<string, WeakMap<StoredObject, Shown>>();

  /** Whatever was stored after the revision `definedAt` was written under this very definition. */
  constructor(
    { spec }: CustomResourceDefinition,
    private readonly definedAt: number,
    private readonly webhook: Converter | undefined,
  ) {
    this.schemas = new Map(
      spec.versions.map((version) => [`${spec.group}/${version.name}`, new VersionSchema(version)]),
    );
    this.storageVersion = `${spec.group}/${spec.versions.find(({ storage }) => storage)?.name ?? ""}`;
    this.storedHead = Buffer.from(
      JSON.stringify({ kind: spec.names.kind, apiVersion: this.storageVersion }).slice(0, -1),
    );
  }

  schemaOf(apiVersion: string | undefined): VersionSchema | undefined {
    return this.schemas.get(apiVersion ?? "");
  }

  /** Whether it needs no pruning, defaults or conversion to be read or stored again in this version. */
  isUpToDate({ revision, json }: StoredObject, apiVersion: string): boolean {
    const head = this.storedHead;
    return (
      apiVersion === this.storageVersion &&
      revision > this.definedAt &&
      head.compare(json, 0, head.length) === 0
    );
  }

  /** Returns a promise only if it must wait for the webhook. */
  read(
    objects: readonly StoredObject[],
    apiVersion: string,
  ): readonly StoredObject[] | Promise<readonly StoredObject[]> {
    if (objects.every((stored) => this.isUpToDate(stored, apiVersion))) return objects;
    const known = this.shown.get(apiVersion) ?? new WeakMap<StoredObject, Shown>();
    this.shown.set(apiVersion, known);
    const foreign = new Map<StoredObject, ApiObject>();
    for (const stored of objects) {
      if (known.has(stored) || this.isUpToDate(stored, apiVersion)) continue;
      const object = this.conforming(stored.parse());
      if (object.apiVersion === apiVersion)
        known.set(stored, jsonEqual(object, stored.parse()) ? stored : inPlaceOf(stored, object));
      else if (this.webhook) foreign.set(stored, object);
      else known.set(stored, inPlaceOf(stored, this.pruned({ ...object, apiVersion })));
    }
    if (foreign.size > 0) this.convertInto(known, foreign, apiVersion);
    const shown = objects.map((stored) => known.get(stored) ?? stored);
    return shown.every((each) => each instanceof StoredObject)
      ? shown
      : Promise.all(shown.map((each) => Promise.resolve(each)));
  }

  /** It may change `object`. */
  async toStored(object: ApiObject): Promise<ApiObject> {
    const apiVersion = this.storageVersion;
    // A create leaves out the status, which may have defaults.
    if (object.apiVersion === apiVersion) return this.schemaOf(apiVersion)?.withDefaults(object) ?? object;
    return this.conforming(await this.convert(object, apiVersion));
  }

  async convert(object: ApiObject, apiVersion: string): Promise<ApiObject> {
    const [converted = { ...object, apiVersion }] = (await this.webhook?.([object], apiVersion)) ?? [];
    return this.pruned(converted);
  }

  private convertInto(
    known: WeakMap<StoredObject, Shown>,
    foreign: ReadonlyMap<StoredObject, ApiObject>,
    apiVersion: string,
  ): void {
    const converted = this.webhook?.([...foreign.values()], apiVersion) ?? Promise.resolve([]);
    [...foreign].forEach(([stored, original], index) => {
      const shown = converted.then((objects) => inPlaceOf(stored, this.pruned(objects[index] ?? original)));
      known.set(stored, shown);
      shown.then(
        (result) => known.set(stored, result),
        () => known.delete(stored),
      );
    });
  }

  /** As the present schema of its own version wants it. */
  private conforming(object: ApiObject): ApiObject {
    return this.schemaOf(object.apiVersion)?.withDefaults(this.pruned(object)) ?? object;
  }

  private pruned(object: ApiObject): ApiObject {
    return this.schemaOf(object.apiVersion)?.pruned(object) ?? object;
  }
}

function inPlaceOf({ key, revision }: StoredObject, object: ApiObject): StoredObject {
  return StoredObject.of(key, revision, object, {});
}
