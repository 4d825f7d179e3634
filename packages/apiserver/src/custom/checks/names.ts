import {
  checkDnsLabel,
  checkDnsSubdomain,
  type CustomResourceDefinition,
  qualifiedName,
  type SyntaxCheck,
} from "@reddwarf/core";
import { PRIVATE_COLLECTIONS } from "../../store/private-collections";
import { BUILT_IN_KINDS } from "../../kinds/built-in";
import type { Field } from "../../validation/field";
import { eachItem, requireText } from "../../validation/rules";
import { BUILT_IN_DEFINITIONS } from "../built-in";

export const checkName: SyntaxCheck = (text) =>
  checkDnsLabel(text) ?? (/^\d/.test(text) ? "must start with a letter" : undefined);
export const checkKind: SyntaxCheck = (text) => checkName(text.toLowerCase());
const checkGroup: SyntaxCheck = (text) =>
  checkDnsSubdomain(text) ?? (text.includes(".") ? undefined : "should be a domain with at least one dot");

export function validateNames(
  { metadata, spec: { group, names } }: CustomResourceDefinition,
  root: Field,
): void {
  const field = root.at("spec").at("names");
  const name = root.at("metadata").at("name");
  if (metadata.name && metadata.name !== `${names.plural}.${group}`)
    name.invalid(metadata.name, 'must be spec.names.plural+"."+spec.group');
  else if (isBuiltIn(metadata.name))
    name.invalid(metadata.name, "is the name of a resource that is built in");
  requireText(group, root.at("spec").at("group"), checkGroup);
  for (const key of ["plural", "singular"] as const) requireText(names[key], field.at(key), checkName);
  for (const key of ["kind", "listKind"] as const) requireText(names[key], field.at(key), checkKind);
  for (const key of ["shortNames", "categories"] as const)
    eachItem(names[key], field.at(key), (text, at) => at.check(text, checkName));
  if (names.kind && names.kind === names.listKind)
    field.at("listKind").invalid(names.listKind, "kind and listKind may not be the same");
}

/** A CRD of such a name would share the stored objects of that resource, and take them along when it is deleted. */
function isBuiltIn(name: string): boolean {
  return (
    PRIVATE_COLLECTIONS.includes(name) ||
    Object.hasOwn(BUILT_IN_DEFINITIONS, name) ||
    BUILT_IN_KINDS.some(({ resource }) => qualifiedName(resource) === name)
  );
}
