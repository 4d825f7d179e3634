// RFC 6902, with Kubernetes' leniencies: an index may be negative, and a key that is absent reads as null.
import {
  cloneJson,
  getOwn,
  isJsonObject,
  type Json,
  jsonEqual,
  type JsonObject,
  setOwn,
  StatusError,
} from "@reddwarf/core";
import { NESTING_MAX } from "../codec/syntax";
import { badRequest } from "../rest/errors";

const OPERATIONS_MAX = 10_000;
/** Each copy can double the object, and each move can double its depth. */
const CARRIED_BYTES_MAX = 3 * 1024 * 1024;
/** An insertion or a removal shifts the rest of its list. */
const SHIFTED_ITEMS_MAX = 20_000_000;

class Refusal extends Error {}

/** Where a pointer leads. Its value need not exist. */
interface Place {
  readonly parent: JsonObject | Json[];
  readonly key: string;
  readonly depth: number;
}

export function jsonPatch(original: JsonObject, patch: Json): Json {
  if (!Array.isArray(patch) || !patch.every(isJsonObject))
    throw badRequest("a JSON patch must be a list of operations");
  if (patch.length > OPERATIONS_MAX) {
    const message = `a JSON patch may have ${OPERATIONS_MAX} operations, but this has ${patch.length}`;
    throw new StatusError(413, "RequestEntityTooLarge", message);
  }
  const patcher = new Patcher(original);
  for (const [index, operation] of patch.entries()) {
    try {
      patcher.perform(operation);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const message = `operation ${index} of the JSON patch, at ${JSON.stringify(operation.path ?? null)}: ${error.message}`;
      throw new StatusError(422, "Invalid", message);
    }
  }
  return patcher.holder.root ?? null;
}

class Patcher {
  /** Gives the root a parent, so that the empty pointer is no special case. */
  readonly holder: JsonObject;
  private carriedBytes = 0;
  private shiftedItems = 0;

  constructor(original: JsonObject) {
    this.holder = { root: cloneJson(original) };
  }

  perform({ op, path, from, value = null }: JsonObject): void {
    if (op === "add" || op === "replace") {
      put(this.locate(path), cloneJson(value), op);
    } else if (op === "remove") {
      take(this.locate(path));
    } else if (op === "move" || op === "copy") {
      const source = this.locate(from);
      const carried = op === "move" ? take(source) : cloneJson(read(source));
      this.carriedBytes += JSON.stringify(carried).length;
      if (this.carriedBytes > CARRIED_BYTES_MAX)
        throw new Refusal("the patch copies and moves more than 3 MiB");
      put(this.locate(path), carried, "add");
    } else if (op === "test") {
      if (!jsonEqual(read(this.locate(path)), value)) throw new Refusal("the test failed");
    } else {
      throw new Refusal("op must be add, remove, replace, move, copy or test");
    }
  }

  private locate(pointer: Json | undefined): Place {
    if (typeof pointer !== "string" || !/^(\/|$)/.test(pointer))
      throw new Refusal('a path must begin with "/"');
    let place: Place = { parent: this.holder, key: "root", depth: 0 };
    for (const step of pointer.split("/").slice(1)) {
      const parent = read(place);
      if (typeof parent !== "object" || parent === null)
        throw new Refusal(`there is no object or list at ${JSON.stringify(place.key)}`);
      place = { parent, key: step.replaceAll("~1", "/").replaceAll("~0", "~"), depth: place.depth + 1 };
    }
    if (Array.isArray(place.parent) && place.key !== "-") this.shiftedItems += place.parent.length;
    if (this.shiftedItems > SHIFTED_ITEMS_MAX)
      throw new Refusal("the patch works too often on very long lists");
    return place;
  }
}

function read({ parent, key }: Place): Json {
  return (Array.isArray(parent) ? parent[indexIn(parent.length, key)] : getOwn(parent, key)) ?? null;
}

function put({ parent, key, depth }: Place, value: Json, op: "add" | "replace"): void {
  if (isDeeperThan(NESTING_MAX - depth, value))
    throw new Refusal(`the result is nested more than ${NESTING_MAX} levels deep`);
  if (!Array.isArray(parent)) setOwn(parent, key, value);
  else if (op === "replace") parent[indexIn(parent.length, key)] = value;
  else parent.splice(key === "-" ? parent.length : indexIn(parent.length + 1, key), 0, value);
}

function take(place: Place): Json {
  const { parent, key } = place;
  const value = read(place);
  if (Array.isArray(parent)) parent.splice(indexIn(parent.length, key), 1);
  else if (getOwn(parent, key) === undefined) throw new Refusal(`there is no key ${JSON.stringify(key)}`);
  else delete parent[key];
  return value;
}

function indexIn(length: number, key: string): number {
  const index = /^[-+]?\d+$/.test(key) ? Number(key) : NaN;
  if (!(index >= -length && index < length))
    throw new Refusal(`the list has no index ${JSON.stringify(key)}`);
  return index < 0 ? index + length : index;
}

function isDeeperThan(levels: number, value: Json | undefined): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels <= 0 || Object.values(value).some((child) => isDeeperThan(levels - 1, child));
}
