// From a YAML document's tree to JSON.
import { isJsonObject, type Json, type JsonObject, setOwn } from "@reddwarf/core";
import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type Scalar, type YAMLMap } from "yaml";
import { type Path, printPath } from "../schema/path";
import { type Decoded, DecodeError, DUPLICATES_MAX, NESTING_MAX, tooDeep } from "./syntax";
import { resolvePlain } from "./yaml-scalars";

/** What a document's aliases may add up to, since a few lines of them can stand for gigabytes. */
const ALIASED_VALUES_MAX = 100_000;
const ALIASED_CHARACTERS_MAX = 3 * 1024 * 1024;

const TAG_PREFIX = "tag:yaml.org,2002:";
const RESOLVED_TAGS = new Set(["int", "float", "bool", "null"].map((name) => TAG_PREFIX + name));

export function yamlToJson(root: ParsedNode | null): Decoded {
  const converter = new Converter();
  return { value: converter.convert(root), duplicateFields: [...converter.duplicates] };
}

class Converter {
  readonly duplicates = new Set<string>();
  private readonly path: Path = [];
  private readonly anchors = new Map<string, Json>();
  private aliasedValues = 0;
  private aliasedCharacters = 0;

  convert(node: ParsedNode | null): Json {
    if (!node) return null;
    if (isAlias(node)) {
      const anchored = this.anchors.get(node.source);
      if (anchored === undefined) throw this.refusal(`the alias *${node.source} follows no such anchor`);
      return this.copy(anchored, this.path.length);
    }
    if (!isScalar(node) && this.path.length >= NESTING_MAX) throw tooDeep();
    const value = isMap(node)
      ? this.convertMap(node)
      : isSeq(node)
        ? node.items.map((item, index) => this.convertAt(index, item))
        : this.convertScalar(node);
    if (node.anchor) this.anchors.set(node.anchor, value);
    return value;
  }

  private convertAt(step: string | number, node: ParsedNode | null): Json {
    this.path.push(step);
    const value = this.convert(node);
    this.path.pop();
    return value;
  }

  private convertScalar({ source, type, tag }: Scalar.Parsed): Json {
    if (tag === `${TAG_PREFIX}binary`) return Buffer.from(source, "base64").toString();
    const value = (tag ? RESOLVED_TAGS.has(tag) : type === "PLAIN") ? resolvePlain(source) : source;
    if (typeof value === "number" && !Number.isFinite(value)) throw this.refusal(`JSON has no ${source}`);
    return value;
  }

  private convertMap({ items }: YAMLMap.Parsed): JsonObject {
    const object: JsonObject = {};
    const written = new Set<string>();
    for (const { key: keyNode, value } of items) {
      if (isScalar(keyNode) && keyNode.type === "PLAIN" && keyNode.source === "<<") {
        this.mergeInto(object, this.convertAt("<<", value));
        continue;
      }
      const key = this.convertKey(keyNode);
      if (written.has(key) && this.duplicates.size < DUPLICATES_MAX)
        this.duplicates.add(printPath([...this.path, key]));
      written.add(key);
      setOwn(object, key, this.convertAt(key, value));
    }
    return object;
  }

  private convertKey(node: ParsedNode): string {
    const key = isScalar(node) || isAlias(node) ? this.convert(node) : null;
    if (typeof key === "object") throw this.refusal("a key must be a string, a number or a boolean");
    return String(key);
  }

  /** As in Kubernetes, `<<` overrides the keys above it. Among its own maps, the first wins. */
  private mergeInto(object: JsonObject, sources: Json): void {
    for (const source of [sources].flat().reverse()) {
      if (!isJsonObject(source)) throw this.refusal("<< takes a map or a list of maps");
      for (const key in source) setOwn(object, key, source[key]);
    }
  }

  private copy(value: Json, depth: number): Json {
    this.charge(typeof value === "string" ? value : "");
    if (typeof value !== "object" || value === null) return value;
    if (depth >= NESTING_MAX) throw tooDeep();
    if (Array.isArray(value)) return value.map((item) => this.copy(item, depth + 1));
    const object: JsonObject = {};
    for (const key in value) {
      this.aliasedCharacters += key.length;
      setOwn(object, key, this.copy(value[key] ?? null, depth + 1));
    }
    return object;
  }

  private charge(text: string): void {
    this.aliasedCharacters += text.length;
    if (++this.aliasedValues <= ALIASED_VALUES_MAX && this.aliasedCharacters <= ALIASED_CHARACTERS_MAX)
      return;
    throw new DecodeError(`its aliases stand for more than ${ALIASED_VALUES_MAX} values or 3 MiB of text`);
  }

  private refusal(problem: string): DecodeError {
    return new DecodeError(this.path.length > 0 ? `${printPath(this.path)}: ${problem}` : problem);
  }
}
