import {
  BRANDS_LABEL,
  checkBrandList,
  checkLabelValue,
  checkQualifiedName,
  type Labels,
  type ObjectMeta,
  type OwnerReference,
  type SyntaxCheck,
} from "@reddwarf/core";
import type { Field } from "./field";

export const ANNOTATION_BYTES_MAX = 256 * 1024;
const BUILT_IN_FINALIZERS = ["kubernetes", "orphan", "foregroundDeletion"];

/** For kinds such as Roles, whose names only have to fit in a URL. */
export const checkPathSegment: SyntaxCheck = (name) => {
  if (name === "." || name === "..") return `may not be '${name}'`;
  return /[/%]/.test(name) ? "may not contain '/' or '%'" : undefined;
};

export function validateMetadata(metadata: ObjectMeta, checkName: SyntaxCheck, field: Field): void {
  const { name, generateName } = metadata;
  // A prefix may end in a dash, since more will follow.
  const prefixProblem = generateName && checkName(generateName.replace(/(?<=.)-$/, "a"));
  if (prefixProblem) field.at("generateName").invalid(generateName, prefixProblem);
  if (name) field.at("name").check(name, checkName);
  else field.at("name").required("name or generateName is required");
  validateLabels(metadata.labels, field.at("labels"));
  validateAnnotations(metadata.annotations, field.at("annotations"));
  validateOwners(metadata.ownerReferences ?? [], field.at("ownerReferences"));
  validateFinalizers(metadata.finalizers ?? [], field.at("finalizers"));
}

export function validateMetadataUpdate(metadata: ObjectMeta, old: ObjectMeta, field: Field): void {
  for (const key of ["uid", "deletionTimestamp", "deletionGracePeriodSeconds"] as const) {
    if (metadata[key] !== old[key]) field.at(key).invalid(metadata[key], "field is immutable");
  }
  const added = old.deletionTimestamp && metadata.finalizers?.find((name) => !old.finalizers?.includes(name));
  if (added)
    field
      .at("finalizers")
      .forbidden(`the finalizer "${added}" cannot be added while the object is being deleted`);
}

export function validateLabels(labels: Labels | undefined, field: Field): void {
  for (const [key, value] of Object.entries(labels ?? {})) {
    field.check(key, checkQualifiedName);
    // The one value in which Reddwarf, unlike Kubernetes, takes commas.
    field.check(value, key === BRANDS_LABEL ? checkBrandList : checkLabelValue);
  }
}

export function validateAnnotations(annotations: Labels | undefined, field: Field): void {
  for (const key in annotations) {
    const problem = checkQualifiedName(key.toLowerCase());
    if (problem) field.invalid(key, problem);
  }
  if (annotationBytes(annotations) > ANNOTATION_BYTES_MAX) field.tooLong(ANNOTATION_BYTES_MAX);
}

export function annotationBytes(annotations: Labels | undefined): number {
  let bytes = 0;
  for (const key in annotations) bytes += key.length + Buffer.byteLength(annotations[key] ?? "");
  return bytes;
}

function validateOwners(owners: readonly OwnerReference[], field: Field): void {
  for (const owner of owners) {
    for (const key of ["apiVersion", "kind", "name", "uid"] as const) {
      if (!owner[key]) field.at(key).invalid("", "must not be empty");
    }
    if (owner.apiVersion === "v1" && owner.kind === "Event")
      field.invalid(owner, "an Event cannot be an owner");
  }
  const controllers = owners.filter((owner) => owner.controller).map(({ kind, name }) => `${kind}/${name}`);
  if (controllers.length > 1)
    field.invalid(controllers, "only one reference can have controller set to true");
}

function validateFinalizers(finalizers: readonly string[], field: Field): void {
  for (const name of finalizers) field.check(name, checkQualifiedName);
  if (finalizers.includes("orphan") && finalizers.includes("foregroundDeletion")) {
    field.invalid(finalizers, "orphan and foregroundDeletion cannot both be set");
  }
}

/** Most kinds take a finalizer without a domain only if it is one of Kubernetes' own. */
export const checkFinalizerDomain: SyntaxCheck = (name) =>
  name.includes("/") || BUILT_IN_FINALIZERS.includes(name)
    ? undefined
    : "must be a standard finalizer, or have a domain, as example.com/name has";
