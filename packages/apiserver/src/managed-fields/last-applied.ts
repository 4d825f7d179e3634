// kubectl's client-side apply keeps its last configuration in an annotation. These let a user go over to
// server-side apply without conflicts with themselves, and back again.
import { type ApiObject, isJsonObject, type Json, type JsonObject } from "@reddwarf/core";
import { readJson } from "../codec/json";
import { DecodeError } from "../codec/syntax";
import { normalize, NormalizeError } from "../schema/normalize";
import type { StructSchema } from "../schema/table";
import { ANNOTATION_BYTES_MAX, annotationBytes } from "../validation/metadata";
import { allChanged, changesBetween } from "./changes";
import { claimedBy } from "./configuration";
import { difference, type FieldSet } from "./field-set";
import { shapeOf } from "./shape";

export const KUBECTL = "kubectl";
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** The fields that the last client-side apply set, and that nobody has changed since. */
export function stillAsLastApplied(struct: StructSchema, live: ApiObject): FieldSet | undefined {
  const config = readLastApplied(struct, live);
  const shape = shapeOf(struct);
  return (
    config &&
    difference(claimedBy(shape, config), allChanged(changesBetween(shape, config, live as unknown as Json)))
  );
}

function readLastApplied(struct: StructSchema, { apiVersion, metadata }: ApiObject): JsonObject | undefined {
  try {
    const { value } = readJson(Buffer.from(metadata.annotations?.[LAST_APPLIED] ?? "null"), false);
    const isUsable =
      isJsonObject(value) &&
      value.apiVersion === apiVersion &&
      normalize(struct, value).unknownFields.length === 0;
    return isUsable ? value : undefined;
  } catch (error) {
    if (error instanceof DecodeError || error instanceof NormalizeError) return undefined;
    throw error;
  }
}

/** Where an object has the annotation, makes it say `config`, or drops it if that doesn't fit. */
export function refreshLastApplied({ metadata: { annotations } }: ApiObject, config: JsonObject): void {
  if (!annotations?.[LAST_APPLIED]) return;
  annotations[LAST_APPLIED] = `${asGoWrites(config)}\n`;
  if (annotationBytes(annotations) > ANNOTATION_BYTES_MAX) delete annotations[LAST_APPLIED];
}

/** kubectl compares this text with its own, so keys are sorted and HTML is escaped. */
function asGoWrites(value: Json | undefined): string {
  if (Array.isArray(value)) return `[${value.map(asGoWrites).join()}]`;
  if (isJsonObject(value)) {
    const keys = Object.keys(value).filter((key) => key !== LAST_APPLIED);
    return `{${keys
      .sort()
      .map((key) => `${asGoWrites(key)}:${asGoWrites(value[key])}`)
      .join()}}`;
  }
  const escape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[<>&\u2028\u2029]/g, escape);
}
