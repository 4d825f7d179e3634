// The methods whose arguments are not simply evaluated: comprehensions, and those that look into an optional.
import { type CelError, fail } from "./budget";
import { costOfAll, noOverload } from "./calls";
import { sortedBy } from "./library/lists";
import { bodiesOf, type Call } from "./macro-call";
import { optionalMap, optionalOr } from "./optional-macros";
import { type Code, CompileError, type Frame, holds, verdictOf } from "./scope";
import { BOOL, contentOf, DYN, INT, isAssignable, listOf, mapOf, nameOf, type Type } from "./types";
import { BuiltMap, List, Mapping, type Value } from "./values";

interface Loop {
  /** The last argument. */
  readonly body: Code;
  /** Of the first variable. */
  readonly keyType: Type;
  readonly size: number | undefined;
  /** Binds the variables for each item that passes the filter, if there is one, and yields the first. */
  readonly each: (frame: Frame) => Generator<Value>;
  /** The estimate, given what the macro itself adds to each round. */
  readonly cost: (overhead: number) => number;
}

/** What Kubernetes charges for adding an item to the result. */
const APPEND_COST = 12;

/** Undefined if the call is no macro. */
export function compileMacro(call: Call): Code | undefined {
  const count = call.args.length;
  switch (`${call.name}/${count}`) {
    case "all/2":
    case "all/3":
    case "exists/2":
    case "exists/3":
      return quantifier(loop(call, count - 1, BOOL), call.name === "exists");
    case "exists_one/2":
    case "exists_one/3":
    case "existsOne/2":
    case "existsOne/3":
      return existsOne(loop(call, count - 1, BOOL));
    case "filter/2":
      return filter(loop(call, 1, BOOL));
    case "map/2":
    case "map/3":
      return transformList(loop(call, 1));
    case "transformList/3":
    case "transformList/4":
      return transformList(loop(call, 2));
    case "transformMap/3":
    case "transformMap/4":
      return transformMap(loop(call, 2));
    case "transformMapEntry/3":
    case "transformMapEntry/4":
      return transformMapEntry(loop(call, 2, mapOf(DYN, DYN)));
    case "sortBy/2":
      return sortBy(loop(call, 1));
    case "optMap/2":
    case "optFlatMap/2":
      return optionalMap(call);
    case "or/1":
    case "orValue/1":
      return optionalOr(call);
    default:
      return undefined;
  }
}

function loop(call: Call, variableCount: number, bodyType = DYN): Loop {
  const { node, name, target, scope } = call;
  const range = target.type;
  const index = { list: INT, map: range.params?.[0], dyn: DYN }[range.name];
  if (!index)
    throw new CompileError(node, `expression of type '${nameOf(range)}' cannot be range of a comprehension`);
  const isPair = variableCount === 2;
  const keyType = isPair || range.name !== "list" ? index : contentOf(range);
  const bodies = bodiesOf(call, isPair ? [keyType, contentOf(range)] : [keyType]);
  const [test, body] = bodies[1] ? [bodies[0], bodies[1]] : [undefined, bodies[0]];
  if (!isAssignable(bodyType, body.type) || !isAssignable(BOOL, test?.type ?? BOOL))
    throw noOverload(
      node,
      name,
      bodies.map(({ type }) => type),
    );

  const slot = scope.nextSlot;
  function* each(frame: Frame): Generator<Value> {
    const over = target.run(frame);
    const keys = over instanceof Mapping ? over.keys() : undefined;
    const size = keys?.length ?? (over instanceof List ? over.size : fail("no such overload"));
    for (let at = 0; at < size; at++) {
      frame.budget.charge(2);
      const key = keys?.[at] ?? (isPair ? BigInt(at) : (over as List).at(at));
      frame.slots[slot] = key;
      if (isPair) frame.slots[slot + 1] = keys ? ((over as Mapping).get(key) ?? null) : (over as List).at(at);
      if (!test || holds(test, frame)) yield key;
    }
  }
  const cost = (overhead: number) => target.cost + 1 + (range.size ?? 0) * (overhead + costOfAll(bodies));
  return { body, keyType, size: range.size, each, cost };
}

function quantifier({ body, each, cost }: Loop, decisive: boolean): Code {
  const run = (frame: Frame) => {
    let error: CelError | undefined;
    for (const rounds = each(frame); !rounds.next().done;) {
      const verdict = verdictOf(body, frame);
      if (verdict === decisive) return decisive;
      if (typeof verdict !== "boolean") error ??= verdict;
    }
    if (error) throw error;
    return !decisive;
  };
  return { type: BOOL, cost: cost(decisive ? 4 : 3), run };
}

function existsOne({ body, each, cost }: Loop): Code {
  const run = (frame: Frame) =>
    Array.from(each(frame), () => holds(body, frame)).filter(Boolean).length === 1;
  return { type: BOOL, cost: cost(2), run };
}

function filter({ body, keyType, size, each, cost }: Loop): Code {
  const run = (frame: Frame) => {
    const kept: Value[] = [];
    for (const item of each(frame)) if (holds(body, frame)) kept.push(item);
    return List.of(kept);
  };
  return { type: listOf(keyType, size), cost: cost(APPEND_COST + 1), run };
}

function transformList({ body, size, each, cost }: Loop): Code {
  const run = (frame: Frame) => List.of(Array.from(each(frame), () => body.run(frame)));
  return { type: listOf(body.type, size), cost: cost(APPEND_COST), run };
}

function transformMap({ body, keyType, size, each, cost }: Loop): Code {
  const run = (frame: Frame) => {
    const built = new BuiltMap();
    for (const key of each(frame)) built.add(key, body.run(frame));
    return built;
  };
  return { type: mapOf(keyType, body.type, size), cost: cost(3), run };
}

function transformMapEntry({ body, size, each, cost }: Loop): Code {
  const run = (frame: Frame) => {
    const built = new BuiltMap();
    for (const entries of Array.from(each(frame), () => body.run(frame))) {
      if (!(entries instanceof Mapping)) return fail("no such overload");
      frame.budget.charge(entries.keys().length);
      for (const key of entries.keys()) built.add(key, entries.get(key) ?? null);
    }
    return built;
  };
  return { type: { ...body.type, size }, cost: cost(2), run };
}

function sortBy({ body, keyType, size, each, cost }: Loop): Code {
  const run = (frame: Frame) =>
    sortedBy(
      Array.from(each(frame), (item) => [body.run(frame), item] as const),
      frame.budget,
    );
  return { type: listOf(keyType, size), cost: cost(APPEND_COST), run };
}
