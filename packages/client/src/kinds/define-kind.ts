import type {
  ApiObject,
  CustomResourceColumnDefinition,
  CustomResourceDefinition,
  CustomResourceSubresourceScale,
  Draft,
  JSONSchemaProps,
  Resource,
  ValidationRule,
} from "@reddwarf/core";
import { z } from "zod";
import { apiGroup } from "../api-group";
import { structuralSchema } from "./structural";

export interface KindOptions<Spec extends z.ZodType, Status extends z.ZodType> {
  /** `--api-group` or `OPERATOR_API_GROUP` takes its place. */
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  /** Unless given, the kind in lower case and an `s`. */
  readonly plural?: string;
  /** True unless given. */
  readonly namespaced?: boolean;
  readonly shortNames?: readonly string[];
  readonly categories?: readonly string[];
  readonly description?: string;
  readonly spec: Spec;
  /** With it the kind has the `status` subresource. */
  readonly status?: Status;
  /** CEL rules over the whole object. */
  readonly rules?: readonly ValidationRule[];
  /** What `kubectl get` shows between the name and the age. */
  readonly columns?: readonly CustomResourceColumnDefinition[];
  readonly scale?: CustomResourceSubresourceScale;
  /** Paths for field selectors, such as `.spec.color`. */
  readonly selectableFields?: readonly string[];
  /** Where several define versions of one kind, all but one say false. */
  readonly isStored?: boolean;
}

/** A kind of your own. Clients, watches and controllers take it as they take a built-in one. */
export interface Kind<T> extends Resource<T> {
  /** Its CRD. */
  definition(): Draft<CustomResourceDefinition> & Pick<CustomResourceDefinition, "spec">;
  /** What is wrong with an object, each as `PATH: PROBLEM`. CEL rules are checked by the server alone. */
  check(object: unknown): string[];
}

export type ObjectOf<K> = K extends Resource<infer T> ? T : never;

const AGE = { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" };

/** Defines a kind once, for its static type, its validation and its CRD. */
export function defineKind<Spec extends z.ZodType, Status extends z.ZodType = z.ZodNever>(
  options: KindOptions<Spec, Status>,
): Kind<ApiObject & { spec: z.output<Spec>; status?: z.output<Status> }> {
  const { version, kind, plural = `${kind.toLowerCase()}s`, namespaced = true, spec, status } = options;
  const resource = { group: apiGroup(options.group), version, kind, plural, namespaced };
  const schema = z.object({ spec, ...(status && { status: status.optional() }) });
  return {
    ...resource,
    definition: () => definitionOf(resource, options, structuralSchema(schema)),
    check: (object) =>
      (schema.safeParse(object).error?.issues ?? []).map(
        ({ path, message }) => `${z.core.toDotPath(path)}: ${message}`,
      ),
  };
}

function definitionOf(
  { group, version, kind, plural, namespaced }: Resource,
  options: KindOptions<z.ZodType, z.ZodType>,
  schema: JSONSchemaProps,
): ReturnType<Kind<never>["definition"]> {
  const { shortNames, categories, description, rules, columns, scale, selectableFields } = options;
  const frame = { apiVersion: { type: "string" }, kind: { type: "string" }, metadata: { type: "object" } };
  const properties = { ...frame, ...schema.properties };
  const served = {
    name: version,
    served: true,
    storage: options.isStored ?? true,
    schema: { openAPIV3Schema: { ...schema, description, properties, "x-kubernetes-validations": rules } },
    subresources: (options.status ?? scale) && { status: options.status && {}, scale },
    additionalPrinterColumns: columns && [...columns, AGE],
    selectableFields: selectableFields?.map((jsonPath) => ({ jsonPath })),
  };
  const names = {
    kind,
    listKind: `${kind}List`,
    plural,
    singular: kind.toLowerCase(),
    shortNames,
    categories,
  };
  const definition = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: { group, names, scope: namespaced ? "Namespaced" : "Cluster", versions: [served] },
  };
  // Leaves out what is unset.
  return JSON.parse(JSON.stringify(definition)) as ReturnType<Kind<never>["definition"]>;
}
