import { isJsonObject, type Json, type JsonObject, mergePatch } from "@reddwarf/core";
import { badRequest } from "../rest/errors";
import type { StructSchema } from "../schema/table";
import { jsonPatch } from "./json-patch";
import { strategicMerge } from "./strategic-merge";

export const PATCH_TYPES = {
  "application/json-patch+json": "json",
  "application/merge-patch+json": "merge",
  "application/strategic-merge-patch+json": "strategic",
  "application/apply-patch+yaml": "apply",
} as const;

/** A CRD can't say how its lists merge strategically. */
export function patchMediaTypes({ custom }: StructSchema): string[] {
  return Object.keys(PATCH_TYPES).filter((mediaType) => !custom || !mediaType.includes("strategic"));
}

export type PatchType = "json" | "merge" | "strategic";

/** Changes neither input, though the result may share parts with both. */
export function applyPatch(type: PatchType, original: JsonObject, patch: Json, struct: StructSchema): Json {
  if (type === "json") return jsonPatch(original, patch);
  if (!isJsonObject(patch)) throw badRequest("a merge patch must be an object");
  return type === "merge" ? mergePatch(original, patch) : strategicMerge(original, patch, struct);
}
