import type { ApiObject, CustomResourceSubresourceScale, Resource, SyntaxCheck } from "@reddwarf/core";
import type { Plan } from "../store/store";
import type { StoredObject } from "../store/stored-object";
import type { Field } from "../validation/field";

/**
 * All that is particular to one kind. Routes, discovery, OpenAPI, patching and storage are generic over it.
 *
 * A write passes the hooks in this order: setDefaults, prepareCreate or prepareUpdate, allocate, validate,
 * validateCreate or validateUpdate, warnings. They get a normalized object (see schema/normalize.ts), may change
 * it until it is validated, and never change `old`. Metadata is prepared and validated for them.
 */
export interface Kind<T extends ApiObject = ApiObject> {
  readonly resource: Resource<T>;
  readonly shortNames?: readonly string[];
  readonly categories?: readonly string[];
  /** A warning that comes with every answer. */
  readonly deprecation?: string;

  /** A DNS subdomain unless given. */
  readonly checkName?: SyntaxCheck;
  /** Whether a finalizer may lack a domain. */
  readonly takesAnyFinalizer?: boolean;
  /** Whether a PUT creates an object that doesn't exist. */
  readonly createsOnUpdate?: boolean;
  /** Whether a PUT without a resourceVersion is refused. */
  readonly updateNeedsVersion?: boolean;
  /** Whether a delete is answered with the object rather than with a Status. */
  readonly returnsDeleted?: boolean;

  /** Wraps the plan of every write, with all the hooks below in it. */
  aroundWrite?(plan: Plan): Plan;
  /** Also runs on what is sent to the status subresource. */
  setDefaults?(object: T): void;
  /** With a status subresource, `status` has been emptied before this, unless it is `keptOnCreate`. */
  prepareCreate?(object: T): void;
  /** With a status subresource, `status` has been reset to the old one before this. */
  prepareUpdate?(object: T, old: T): void;
  /** Fills in what must be unique in the cluster, such as an address. Runs again if another write wins it. */
  allocate?(object: T, old: T | undefined, allocation: Allocation): void;
  validate?(object: T, root: Field): void;
  validateCreate?(object: T, root: Field): void;
  validateUpdate?(object: T, old: T, root: Field): void;
  /** Sent as Warning headers: fields that are stored but not acted on, and likely mistakes. */
  warnings?(object: T): string[];

  /** The part whose change raises `metadata.generation`. Without this the kind has no generation. */
  desiredState?(object: T): unknown;
  /** What the object holds for itself alone. The store takes and frees these in the object's own commit. */
  claims?(object: T): Claim[];
  /** Seconds for which a deleted object stays, so that it can shut down. Without this it goes at once. */
  gracePeriodSeconds?(object: T, requested: number | undefined): number;
  /** The reason for which a delete of this object is forbidden, if it is. */
  whyUndeletable?(object: T): string | undefined;
  /** Runs when a delete marks the object but leaves it in place. */
  prepareDeletion?(object: T): void;
  /** Whether something other than `metadata.finalizers` keeps a deleted object. */
  holdsDeletion?(object: T): boolean;

  /** What becomes of its dependents when a delete doesn't say. They are deleted unless this is set. */
  readonly orphansByDefault?: boolean;

  readonly status?: StatusRules<T>;
  /** Gives a kind with `spec.replicas` the scale subresource, and says which pods it counts. */
  scaleSelector?(object: T): string;
  /** Makes this kind another view of the objects of a stored kind. */
  readonly viewOf?: View<T>;
  /** The fields that selectors can name, beside `metadata.name` and `metadata.namespace`. */
  readonly selectableFields?: Readonly<Record<string, Reader<T, string>>>;
  readonly custom?: Custom;
  /** The whole table that kubectl prints, Name and Age included. */
  readonly columns: readonly Column<T>[];
}

/** What only the kinds have that a CRD defines. */
export interface Custom {
  readonly singular: string;
  readonly listKind: string;
  /** Gives it the scale subresource. */
  readonly scale: CustomResourceSubresourceScale | undefined;
  /** The fields that selectors can name. They are taken from what `read` returns. */
  readonly fields: ReadonlyMap<string, (shown: StoredObject) => string>;
  readonly servedVersions: readonly string[];
  convert(object: ApiObject, apiVersion: string): Promise<ApiObject>;
  /** Stored objects in this kind's version, as its present schema shows them. */
  read(objects: readonly StoredObject[]): readonly StoredObject[] | Promise<readonly StoredObject[]>;
}

/** Gives a kind the status subresource. A write to it changes `status` and `metadata` alone. */
export interface StatusRules<T> {
  readonly keptOnCreate?: boolean;
  /** The metadata that a write to the status can't change after all. */
  readonly keptMetadata?: readonly (typeof ALL_METADATA)[number][];
  prepare?(object: T, old: T): void;
  validate?(object: T, old: T, root: Field): void;
}

/** For the kinds whose status subresource changes nothing but the status. */
export const ALL_METADATA = ["labels", "annotations", "finalizers", "ownerReferences"] as const;

export interface View<T> {
  readonly stored: Kind;
  fromStored(object: ApiObject): T;
  /** The result has the stored kind's `apiVersion`. */
  toStored(object: T): ApiObject;
  /** The fields that selectors can name, each with the stored kind's name for it. */
  readonly fieldNames?: Readonly<Record<string, string>>;
}

export interface Allocation {
  /** The range of Service addresses, such as 10.96.0.0/16. */
  readonly serviceCidr: string;
  /** As far as this server knows. The commit has the last word. */
  isClaimed(key: string): boolean;
}

export interface Claim {
  /** Unique in the cluster, such as `node-port/30080`. */
  readonly key: string;
  /** Reports that another object holds it. */
  refuse(root: Field): void;
}

export interface Column<T> {
  readonly name: string;
  readonly description: string;
  /** "string" unless given. */
  readonly type?: "string" | "integer" | "number" | "boolean" | "date";
  readonly format?: string;
  /** Shown only with `-o wide`. */
  readonly wide?: boolean;
  cell(object: T, nowMs: number): string | number | boolean | null;
}

/** Declared as a method, so that a Kind<Pod> can stand in a list of kinds. */
type Reader<T, Value> = { read(object: T): Value }["read"];
