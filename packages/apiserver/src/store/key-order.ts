import { setImmediate } from "node:timers/promises";
import type { StoredObject } from "./stored-object";

/** About a millisecond of work. */
const TURN = 4096;

/** A merge sort that lets other requests have their turn: 150,000 keys at once would hold them up for 0.2 s. */
export async function inKeyOrder(objects: readonly StoredObject[]): Promise<StoredObject[]> {
  if (objects.length <= TURN) return objects.toSorted((a, b) => (a.key < b.key ? -1 : 1));
  const middle = objects.length >> 1;
  await setImmediate();
  const left = await inKeyOrder(objects.slice(0, middle));
  const right = await inKeyOrder(objects.slice(middle));
  const merged: StoredObject[] = [];
  for (let [inLeft, inRight] = [0, 0]; ;) {
    const [a, b] = [left[inLeft], right[inRight]];
    if (!a || !b) return merged.concat(left.slice(inLeft), right.slice(inRight));
    const next = a.key < b.key ? a : b;
    if (next === a) inLeft++;
    else inRight++;
    if (merged.push(next) % TURN === 0) await setImmediate();
  }
}
