import { checkDnsSubdomain } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { checkPathSegment } from "../../validation/metadata";
import { requireText } from "../../validation/rules";

interface TypedReference {
  readonly apiGroup?: string | null;
  readonly kind: string;
  readonly name: string;
}

export function validateTypedReference({ apiGroup, kind, name }: TypedReference, field: Field): void {
  if (typeof apiGroup === "string") field.at("apiGroup").check(apiGroup, checkDnsSubdomain);
  requireText(kind, field.at("kind"), checkPathSegment);
  requireText(name, field.at("name"), checkPathSegment);
}
