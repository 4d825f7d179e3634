// Fields, entries and items: `a.b`, `a[b]`, `a.?b`, `a[?b]` and `has(a.b)`.
import type { ASTNode } from "@marcbachmann/cel-js";
import { fail } from "./budget";
import { noOverload } from "./calls";
import { type Code, CompileError, type Frame } from "./scope";
import { BOOL, contentOf, DYN, INT, isAssignable, nameOf, optionalOf, type Type } from "./types";
import { keyIdentity, List, Mapping, Optional, typeNameOf, type Value } from "./values";

export type Presence = "required" | "optional" | "tested";

export function compileSelect(node: ASTNode, target: Code, name: string, presence: Presence): Code {
  const holder = unwrapped(target.type);
  if (!holder.fields && holder.name !== "map" && holder.name !== "dyn")
    throw new CompileError(node, `type '${nameOf(holder)}' does not support field selection`);
  const type = holder.fields ? holder.fields.get(name)?.type : contentOf(holder);
  if (!type) throw new CompileError(node, `undefined field '${name}'`);
  return access(target, { cost: 0, run: () => name }, type, presence);
}

export function compileIndex(node: ASTNode, target: Code, key: Code, presence: Presence): Code {
  const holder = unwrapped(target.type);
  const keyType = { list: INT, map: holder.params?.[0], dyn: DYN }[holder.name];
  if (!keyType || !isAssignable(keyType, key.type)) throw noOverload(node, "_[_]", [holder, key.type]);
  return access(target, key, contentOf(holder), presence);
}

const unwrapped = (type: Type) => (type.name === "optional" ? contentOf(type) : type);

function access(target: Code, key: Omit<Code, "type">, type: Type, presence: Presence): Code {
  const ownCost = presence === "tested" ? 0 : 1;
  const run = (frame: Frame): Value => {
    const given = target.run(frame);
    const name = key.run(frame);
    frame.budget.charge(ownCost);
    // Once a chain is optional, the rest of it is.
    const holder = given instanceof Optional ? given.value : given;
    const isRequired = presence === "required" && !(given instanceof Optional);
    const found = holder === undefined ? undefined : lookUp(holder, name);
    if (!isRequired) return presence === "tested" ? found !== undefined : new Optional(found);
    if (found !== undefined) return found;
    const shown = String(keyIdentity(name) ?? typeNameOf(name));
    return fail(holder instanceof List ? `index out of bounds: ${shown}` : `no such key: ${shown}`);
  };
  const isOptional = presence === "optional" || target.type.name === "optional";
  return {
    type: presence === "tested" ? BOOL : isOptional ? optionalOf(type) : type,
    cost: target.cost + key.cost + ownCost,
    run,
  };
}

function lookUp(holder: Value, key: Value): Value | undefined {
  if (holder instanceof Mapping) return holder.get(key);
  if (!(holder instanceof List)) return undefined;
  const index = keyIdentity(key);
  if (typeof index !== "bigint") return fail(`unsupported index type '${typeNameOf(key)}' in list`);
  return index >= 0 && index < holder.size ? holder.at(Number(index)) : undefined;
}
