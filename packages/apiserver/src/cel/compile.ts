// One pass over the syntax tree checks the types, estimates the cost, and makes the closures that run.
import type { ASTNode } from "@marcbachmann/cel-js";
import { compileIndex, compileSelect } from "./access";
import { compileCall, costOfAll, isFunction, noOverload } from "./calls";
import { compileMacro } from "./macros";
import { type Code, CompileError, type Frame, holds, type Scope, verdictOf } from "./scope";
import { BOOL, commonType, DYN, isAssignable, listOf, mapOf, nameOf, type Type } from "./types";
import { BuiltMap, List, sizeOf, typeNameOf, typeValue, uint, type Value } from "./values";

const LIST_COST = 10;
const MAP_COST = 30;

const TYPE_NAMES = new Map([
  ..."bool int uint double string bytes list map null_type type"
    .split(" ")
    .map((name) => [name, name] as const),
  ["optional_type", "optional"],
  ["google.protobuf.Timestamp", "timestamp"],
  ["google.protobuf.Duration", "duration"],
  ["net.IP", "IP"],
  ["net.CIDR", "CIDR"],
]);

export function compileNode(node: ASTNode, scope: Scope): Code {
  const part = (child: ASTNode) => compileNode(child, scope);
  switch (node.op) {
    case "value":
      return literal(node, node.args);
    case "id": {
      const code = named(node, scope);
      if (!code) throw new CompileError(node, `undeclared reference to '${node.args}'`);
      return code;
    }
    case ".":
      return named(node, scope) ?? compileSelect(node, part(node.args[0]), node.args[1], "required");
    case ".?":
      return compileSelect(node, part(node.args[0]), node.args[1], "optional");
    case "[]":
    case "[?]":
      return compileIndex(
        node,
        part(node.args[0]),
        part(node.args[1]),
        node.op === "[]" ? "required" : "optional",
      );
    case "list":
      return list(node, node.args.map(part));
    case "map":
      return map(
        node,
        node.args.map(([key, value]) => [part(key), part(value)]),
      );
    case "&&":
    case "||":
      return logical(node, part(node.args[0]), part(node.args[1]));
    case "?:":
      return conditional(node, part(node.args[0]), part(node.args[1]), part(node.args[2]));
    case "call":
      return node.args[0] === "has"
        ? has(node, node.args[1], scope)
        : compileCall(node, node.args[0], node.args[1].map(part));
    case "rcall":
      return method(node, ...node.args, scope);
    case "-_":
      // The least int has no positive counterpart.
      if (node.args.op === "value" && typeof node.args.args === "bigint")
        return literal(node, -node.args.args);
      return compileCall(node, node.op, [part(node.args)]);
    case "!_":
      return compileCall(node, node.op, [part(node.args)]);
    default:
      return compileCall(node, node.op === "in" ? "@in" : `_${node.op}_`, node.args.map(part));
  }
}

function literal(node: ASTNode, given: Extract<ASTNode, { op: "value" }>["args"]): Code {
  if (typeof given === "bigint" && BigInt.asIntN(64, given) !== given)
    throw new CompileError(node, "invalid int literal");
  return constant(typeof given === "object" && given && "value" in given ? uint(given.value) : given);
}

function constant(value: Value): Code {
  return {
    type: { name: typeNameOf(value), size: sizeOf(value) },
    cost: 0,
    run: () => value,
    constant: value,
  };
}

function dottedName(node: ASTNode): string | undefined {
  if (node.op === "id") return node.args;
  const start = node.op === "." && dottedName(node.args[0]);
  return start ? `${start}.${node.args[1]}` : undefined;
}

/** A variable or a type. Their names may have dots. */
function named(node: ASTNode, scope: Scope): Code | undefined {
  const name = dottedName(node) ?? "";
  const type = TYPE_NAMES.get(name);
  return scope.variable(name) ?? (type ? constant(typeValue(type)) : undefined);
}

function method(node: ASTNode, name: string, receiver: ASTNode, args: ASTNode[], scope: Scope): Code {
  const parts = () => args.map((arg) => compileNode(arg, scope));
  const qualified = `${dottedName(receiver) ?? "?"}.${name}`;
  if (isFunction(qualified)) return compileCall(node, qualified, parts());
  // The list that `format` takes is the one literal whose items may differ in type.
  const target = compileNode(receiver, scope);
  if (name === "format" && args.length === 1 && args[0]?.op === "list") {
    const items = args[0].args.map((item) => ({ ...compileNode(item, scope), type: DYN }));
    return compileCall(node, ".format", [target, list(node, items)]);
  }
  return (
    compileMacro({ node, name, target, args, scope, compile: compileNode }) ??
    compileCall(node, `.${name}`, [target, ...parts()])
  );
}

function has(node: ASTNode, [field, ...more]: ASTNode[], scope: Scope): Code {
  if (field?.op !== "." || more.length > 0) throw new CompileError(node, "invalid argument to has() macro");
  return compileSelect(field, compileNode(field.args[0], scope), field.args[1], "tested");
}

function typeOfAll(node: ASTNode, parts: readonly Code[]): Type {
  return parts.reduce((all, { type }) => {
    const both = commonType(all, type);
    if (!both) throw new CompileError(node, `expected type '${nameOf(all)}' but found '${nameOf(type)}'`);
    return both;
  }, parts[0]?.type ?? DYN);
}

function list(node: ASTNode, items: readonly Code[]): Code {
  const run = (frame: Frame) => {
    frame.budget.charge(LIST_COST + items.length / 10);
    return List.of(items.map((item) => item.run(frame)));
  };
  const type = listOf(typeOfAll(node, items), items.length);
  if (items.some((item) => item.constant === undefined))
    return { type, cost: LIST_COST + costOfAll(items), run };
  const value = List.of(items.map((item) => item.constant ?? null));
  return { type, cost: LIST_COST, run: () => value };
}

function map(node: ASTNode, entries: readonly (readonly [Code, Code])[]): Code {
  const run = (frame: Frame) => {
    frame.budget.charge(MAP_COST + entries.length);
    const built = new BuiltMap();
    for (const [key, value] of entries) built.add(key.run(frame), value.run(frame));
    return built;
  };
  const typeOf = (side: 0 | 1) =>
    typeOfAll(
      node,
      entries.map((entry) => entry[side]),
    );
  return {
    type: mapOf(typeOf(0), typeOf(1), entries.length),
    cost: MAP_COST + costOfAll(entries.flat()),
    run,
  };
}

function logical(node: ASTNode, left: Code, right: Code): Code {
  const types = [left.type, right.type];
  if (!types.every((type) => isAssignable(BOOL, type))) throw noOverload(node, `_${node.op}_`, types);
  const decisive = node.op === "||";
  const run = (frame: Frame) => {
    frame.budget.charge(0.1);
    const first = verdictOf(left, frame);
    if (first === decisive || holds(right, frame) === decisive) return decisive;
    if (typeof first !== "boolean") throw first;
    return first;
  };
  return { type: BOOL, cost: left.cost + right.cost, run };
}

function conditional(node: ASTNode, condition: Code, then: Code, otherwise: Code): Code {
  const type = commonType(then.type, otherwise.type);
  if (!type || !isAssignable(BOOL, condition.type))
    throw noOverload(node, "_?_:_", [condition.type, then.type, otherwise.type]);
  const run = (frame: Frame) => {
    frame.budget.charge(0.1);
    return (holds(condition, frame) ? then : otherwise).run(frame);
  };
  return { type, cost: condition.cost + Math.max(then.cost, otherwise.cost), run };
}
