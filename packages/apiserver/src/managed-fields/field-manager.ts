import {
  type ApiObject,
  apiVersionOf,
  type Json,
  jsonEqual,
  type JsonObject,
  type Resource,
  timestamp,
} from "@reddwarf/core";
import { normalize } from "../schema/normalize";
import { structOf, type StructSchema } from "../schema/table";
import { allChanged, type Changes, changesBetween } from "./changes";
import { claimedBy, merge, prune } from "./configuration";
import { refuseConflicts } from "./conflicts";
import {
  capUpdaters,
  disown,
  entriesOf,
  entriesToUpdate,
  type Entry,
  entryFor,
  type Manager,
  setEntries,
  withEntry,
} from "./entries";
import { difference, type FieldSet, LEAF, union } from "./field-set";
import { KUBECTL, refreshLastApplied, stillAsLastApplied } from "./last-applied";
import { type ObjectShape, shapeOf, without } from "./shape";

const SYSTEM_METADATA = [
  "name",
  "namespace",
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "selfLink",
  "managedFields",
];
const NEVER_OWNED = ["apiVersion", "kind", ...SYSTEM_METADATA.map((name) => `metadata.${name}`)];
const METADATA_ITSELF: FieldSet = { "f:metadata": LEAF };

/** Owns all that an object without entries has, from the first time that it is applied. */
const BEFORE_FIRST_APPLY = "before-first-apply";

export interface Scope {
  readonly subresource?: string;
  /** The fields that a write here leaves as they are, such as `status`. It doesn't come to own them. */
  readonly ignored?: readonly string[];
  /** By apiVersion, the other forms in which the same objects are served. */
  readonly versions?: ReadonlyMap<string, OtherVersion>;
}

export interface OtherVersion {
  readonly resource: Resource;
  convert(object: ApiObject): ApiObject;
}

/** What a write changes, in the terms of an entry's own version. */
type ChangesFor = (entry: Entry) => Changes | undefined;

export interface Application {
  /** Its types have been checked, but it is as it was sent: an empty value is an opinion too. */
  readonly config: JsonObject;
  readonly manager: string;
  readonly force: boolean;
}

/** Keeps `metadata.managedFields` for the writes to one resource or subresource, and performs its applies. */
export class FieldManager<T extends ApiObject> {
  private readonly struct: StructSchema;
  private readonly ownable: ObjectShape;
  private knownBlank: JsonObject | undefined;

  constructor(
    private readonly resource: Resource<T>,
    private readonly scope: Scope,
  ) {
    this.struct = structOf(resource);
    this.ownable = this.ownableIn(resource);
  }

  /** Makes `manager` the only owner of what `object` changes, in `object`'s own metadata. */
  recordUpdate(object: T, old: T | undefined, manager: string): void {
    const stored = old ? entriesOf(old) : [];
    const entries = this.scope.subresource ? stored : entriesToUpdate(object, stored);
    // An object whose entries were cleared stays without them until it is applied.
    const isTracked = !old || entries.length > 0;
    setEntries(object, isTracked ? this.afterUpdate(entries, old, object, manager) : []);
  }

  /** Returns a fresh, normalized object with its entries, or throws 409. */
  applyTo(live: T | undefined, { config, manager, force }: Application): T {
    const who = this.identify(manager, "Apply");
    const entries = live ? this.ofOurGroup(this.entriesToApplyOn(live)) : [];
    const claimed = difference(claimedBy(this.ownable, config), METADATA_ITSELF);
    const last = entryFor(entries, who);
    const others = entries.filter((entry) => entry !== last);

    const before = live ? asJson(live) : this.blank;
    const shape = shapeOf(this.struct);
    let after = merge(shape, before, config);
    if (last) {
      const owned = [METADATA_ITSELF, claimed ?? LEAF, ...others.map(({ fieldsV1 }) => fieldsV1)];
      after = prune(shape, after, last.fieldsV1, owned);
    }
    const object = normalize(this.struct, after).object as unknown as T;
    const changesFor = this.inEachVersion(changesBetween(this.ownable, before, after), live, object);
    if (live && !force) {
      const handedOver = manager === KUBECTL ? stillAsLastApplied(this.struct, live) : undefined;
      refuseConflicts(others, (entry) => difference(changesFor(entry)?.written, handedOver));
    }

    const time = jsonEqual(before, after) ? last?.time : timestamp();
    setEntries(object, withEntry(disowned(others, changesFor), who, claimed, time));
    if (manager === KUBECTL) refreshLastApplied(object, config);
    return object;
  }

  private entriesToApplyOn(live: T): readonly Entry[] {
    const entries = entriesOf(live);
    return entries.length > 0 ? entries : this.afterUpdate([], undefined, live, BEFORE_FIRST_APPLY);
  }

  private afterUpdate(
    entries: readonly Entry[],
    old: T | undefined,
    object: T,
    manager: string,
  ): readonly Entry[] {
    const changes = changesBetween(this.ownable, old ? asJson(old) : this.blank, asJson(object));
    const left = disowned(this.ofOurGroup(entries), this.inEachVersion(changes, old, object));
    if (!changes?.written) return capUpdaters(left);
    const who = this.identify(manager, "Update");
    return capUpdaters(
      withEntry(left, who, union(entryFor(left, who)?.fieldsV1, changes.written), timestamp()),
    );
  }

  private inEachVersion(changes: Changes | undefined, old: T | undefined, object: T): ChangesFor {
    const known = new Map<OtherVersion, Changes | undefined>();
    return ({ apiVersion }) => {
      const other = this.scope.versions?.get(apiVersion);
      if (!other || !old) return changes;
      if (!known.has(other)) {
        const [before, after] = [old, object].map((each) => asJson(other.convert(each)));
        known.set(other, changesBetween(this.ownableIn(other.resource), before, after));
      }
      return known.get(other);
    };
  }

  /** As in Kubernetes, ownership doesn't cross from one group to another: a write ends that in the other group. */
  private ofOurGroup(entries: readonly Entry[]): Entry[] {
    const { resource, scope } = this;
    return entries.filter(
      ({ apiVersion }) => (scope.versions?.get(apiVersion)?.resource ?? resource).group === resource.group,
    );
  }

  private ownableIn(resource: Resource): ObjectShape {
    return without(shapeOf(structOf(resource)), [...NEVER_OWNED, ...(this.scope.ignored ?? [])]);
  }

  private identify(manager: string, operation: Manager["operation"]): Manager {
    return {
      manager,
      operation,
      apiVersion: apiVersionOf(this.resource),
      subresource: this.scope.subresource,
    };
  }

  /** What a new object is compared with: the structs that are always there belong to nobody. */
  private get blank(): JsonObject {
    return (this.knownBlank ??= normalize(this.struct, null).object);
  }
}

function disowned(entries: readonly Entry[], changesFor: ChangesFor): Entry[] {
  return entries.flatMap((entry) => disown([entry], allChanged(changesFor(entry))));
}

const asJson = (object: ApiObject) => object as unknown as Json;
