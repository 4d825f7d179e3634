// Finds the parts of an encoded object that some clients want alone, or left out, without parsing it.
import {
  BACKSLASH,
  CLOSE_LIST,
  CLOSE_OBJECT,
  COMMA,
  OPEN_LIST,
  OPEN_OBJECT,
  QUOTE,
} from "../codec/json-characters";

const MANAGED_FIELDS = Buffer.from(',"managedFields":');

export interface MetadataLayout {
  /** Just after its closing brace. */
  readonly end: number;
  /** `managedFields`, with the comma before it. Empty if there are none. */
  readonly managedStart: number;
  readonly managedEnd: number;
}

/** `json` has no spaces between its tokens, and its metadata begins with another field than `managedFields`. */
export function layoutOf(json: Buffer, metadataOffset: number): MetadataLayout {
  let at = json.indexOf(OPEN_OBJECT, metadataOffset);
  let managedStart = at;
  let managedEnd = at;
  while (at < json.length && json[at] !== CLOSE_OBJECT) {
    const start = at;
    at = endOfField(json, start + 1);
    if (MANAGED_FIELDS.every((byte, index) => json[start + index] === byte)) {
      managedStart = start;
      managedEnd = at;
    }
  }
  return { end: at + 1, managedStart, managedEnd };
}

/** The comma or the brace that follows it. */
function endOfField(json: Buffer, start: number): number {
  let at = start;
  for (let depth = 0; at < json.length; at++) {
    const byte = json[at];
    if (byte === QUOTE) {
      for (at++; at < json.length && json[at] !== QUOTE; at++) if (json[at] === BACKSLASH) at++;
    } else if (byte === OPEN_OBJECT || byte === OPEN_LIST) depth++;
    else if (depth === 0 && (byte === COMMA || byte === CLOSE_OBJECT)) break;
    else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) depth--;
  }
  return at;
}
