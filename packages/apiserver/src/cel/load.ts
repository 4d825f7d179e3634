// The only file of this folder that others import values from: the rest is a chunk that is loaded on first use.
import type * as Engine from "./engine";

export type Cel = typeof Engine;

let loaded: Cel | undefined;

export async function loadCel(): Promise<Cel> {
  return (loaded ??= await import("./engine"));
}

/** For code that can't wait, and runs after someone has waited for `loadCel`. */
export function loadedCel(): Cel {
  if (!loaded) throw new Error("CEL is used before it is loaded");
  return loaded;
}
