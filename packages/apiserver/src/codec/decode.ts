import { StatusError } from "@reddwarf/core";
import { badRequest } from "../rest/errors";
import type { StructSchema } from "../schema/table";
import { readJson } from "./json";
import { type Decoded, DecodeError, toUtf8 } from "./syntax";

const FORMATS = new Map([
  ["application/json", "JSON"],
  ["application/json-patch+json", "JSON"],
  ["application/merge-patch+json", "JSON"],
  ["application/strategic-merge-patch+json", "JSON"],
  ["application/yaml", "YAML"],
  ["application/apply-patch+yaml", "YAML"],
  ["application/vnd.kubernetes.protobuf", "protobuf"],
]);

/** Reads a request's body as untyped JSON. Protobuf has no field names, so it needs the `struct` that it holds. */
export async function decodeBody(
  bytes: Buffer,
  mediaType: string,
  struct: StructSchema | undefined,
  findDuplicates: boolean,
): Promise<Decoded> {
  const format = FORMATS.get(mediaType);
  const takesProtobuf = struct && !struct.custom;
  try {
    if (format === "JSON") return readJson(toUtf8(bytes), findDuplicates);
    if (format === "YAML") return await readYaml(toUtf8(bytes), findDuplicates);
    if (format === "protobuf" && takesProtobuf) {
      const { readProtobuf } = await import("./protobuf");
      return { value: readProtobuf(bytes, struct), duplicateFields: [] };
    }
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    throw badRequest(`the body can't be read as ${format ?? mediaType}: ${error.message}`);
  }
  const accepted = `application/json, application/yaml${takesProtobuf ? ", application/vnd.kubernetes.protobuf" : ""}`;
  const message = `the body's Content-Type is ${JSON.stringify(mediaType)}, but must be one of ${accepted}`;
  throw new StatusError(415, "UnsupportedMediaType", message);
}

async function readYaml(utf8: Buffer, findDuplicates: boolean): Promise<Decoded> {
  // What programs send as YAML is nearly always JSON, which is read a hundred times faster.
  if (utf8.toString("latin1", 0, 64).trimStart().startsWith("{")) {
    try {
      return readJson(utf8, findDuplicates);
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
    }
  }
  const { readYamlBody } = await import("./yaml");
  return readYamlBody(utf8);
}
