import type { CustomResourceDefinition, CustomResourceDefinitionCondition } from "@reddwarf/core";
import type { Claim } from "../../kinds/kind";
import type { Field } from "../../validation/field";

const APPROVAL = "api-approved.kubernetes.io";

/** In a group, no two CRDs share a name by which kubectl finds a resource, nor the name of a kind. */
export function claimedNames({ spec: { group, names } }: CustomResourceDefinition): Claim[] {
  const claims = new Map<string, Claim>();
  const claim = (space: string, name: string | undefined, at: (names: Field) => Field) => {
    const key = `custom-${space}/${group}/${name ?? ""}`;
    const why = `is already in use by another CustomResourceDefinition of the group ${group}`;
    if (name && !claims.has(key))
      claims.set(key, { key, refuse: (root) => at(root.at("spec").at("names")).invalid(name, why) });
  };
  for (const key of ["plural", "singular"] as const) claim("resource", names[key], (field) => field.at(key));
  names.shortNames?.forEach((name, index) =>
    claim("resource", name, (field) => field.at("shortNames").at(index)),
  );
  for (const key of ["kind", "listKind"] as const) claim("kind", names[key], (field) => field.at(key));
  return [...claims.values()];
}

const isProtected = (group: string) => /(^|\.)(k8s|kubernetes)\.io$/.test(group);

export function approvalCondition({
  metadata,
  spec,
}: CustomResourceDefinition): CustomResourceDefinitionCondition | undefined {
  if (!isProtected(spec.group)) return undefined;
  const approval = metadata.annotations?.[APPROVAL] ?? "";
  const type = "KubernetesAPIApprovalPolicyConformant";
  return approval.startsWith("unapproved")
    ? {
        type,
        status: "False",
        reason: "UnapprovedAnnotation",
        message: `not approved: ${JSON.stringify(approval)}`,
      }
    : { type, status: "True", reason: "ApprovedAnnotation", message: `approved in ${approval}` };
}

/** Kubernetes' own groups take a CRD only if it says where it was approved, or that it wasn't. */
export function validateApproval({ metadata, spec }: CustomResourceDefinition, root: Field): void {
  if (!isProtected(spec.group)) return;
  const approval = metadata.annotations?.[APPROVAL];
  const field = root.at("metadata").at("annotations").key(APPROVAL);
  const why =
    'protected groups must have this annotation: the URL of the approval, or a reason that begins with "unapproved"';
  if (!approval) field.required(why);
  else if (!approval.startsWith("unapproved") && !(URL.canParse(approval) && new URL(approval).host))
    field.invalid(approval, why);
}
