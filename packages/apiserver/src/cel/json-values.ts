// JSON as CEL values. Nothing is converted before an expression reads it.
import { getOwn, isJsonObject, type JsonObject } from "@reddwarf/core";
import { fail } from "./budget";
import { parseDuration, parseTimestamp } from "./library/time";
import { escape } from "./schema";
import { contentOf, DYN, type Type } from "./types";
import { Composite, List, Mapping, Optional, type Value } from "./values";

export function fromJson(json: unknown, type: Type): Value {
  if (json instanceof Composite) return json;
  if (type.name === "optional")
    return json === undefined ? Optional.NONE : new Optional(fromJson(json, contentOf(type)));
  if (typeof json === "string") return fromText(json, type);
  if (typeof json === "number") return type.name !== "double" && Number.isInteger(json) ? BigInt(json) : json;
  if (isJsonObject(json)) return new JsonMapping(json, type);
  if (!Array.isArray(json)) return typeof json === "boolean" ? json : null;
  const items: Value[] = [];
  return new List(json.length, (at) => (items[at] ??= fromJson(json[at], contentOf(type))), type.listKeys);
}

function fromText(text: string, { name }: Type): Value {
  switch (name) {
    case "bytes":
      return Buffer.from(text, "base64");
    case "duration":
      return parseDuration(text, true) ?? fail(`invalid duration ${JSON.stringify(text)}`);
    case "timestamp":
      return (
        parseTimestamp(text.length === 10 ? `${text}T00:00:00Z` : text.toUpperCase()) ??
        fail(`invalid date ${JSON.stringify(text)}`)
      );
    default:
      return text;
  }
}

class JsonMapping extends Mapping {
  override readonly typeName: string;
  private readonly read = new Map<string, Value>();
  private names: string[] | undefined;

  constructor(
    private readonly json: JsonObject,
    private readonly type: Type,
  ) {
    super();
    this.typeName = type.fields ? "object" : "map";
  }

  get(name: Value): Value | undefined {
    if (typeof name !== "string") return undefined;
    const known = this.read.get(name);
    if (known !== undefined) return known;
    const { fields } = this.type;
    const field = fields?.get(name);
    const json = getOwn(this.json, field?.key ?? name);
    // A field that is null counts as absent. An entry of a map doesn't.
    if (json === undefined || (fields && json === null)) return undefined;
    const value = fromJson(json, fields ? (field?.type ?? DYN) : contentOf(this.type));
    this.read.set(name, value);
    return value;
  }

  keys(): readonly string[] {
    const { json, type } = this;
    return (this.names ??= Object.keys(json)
      .filter((key) => json[key] !== undefined && !(type.fields && json[key] === null))
      .map((key) => (type.fields?.has(escape(key)) ? escape(key) : key)));
  }
}
