import { setFlagsFromString } from "node:v8";

/**
 * A control plane's work comes in bursts of a few thousand requests, and by default V8 is still compiling when one is
 * over. This makes it begin sooner and inline less. Later versions have other flags, and a quicker compiler.
 */
export function compileForBursts(): void {
  if (!process.versions.v8.startsWith("11.")) return;
  setFlagsFromString("--interrupt-budget=15000");
  setFlagsFromString("--max-inlined-bytecode-size-cumulative=100");
}
