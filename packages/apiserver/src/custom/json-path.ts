// The JSONPath of kubectl, as far as a printer column can use it: one path, of which the first result counts.
import { getOwn, isJsonObject, type Json } from "@reddwarf/core";

type Step = (value: Json) => Iterable<Json | undefined>;
/** Finds the first value that the path leads to. */
export type JsonPath = (value: unknown) => Json | undefined;

const NAME = String.raw`(?:\\.|[^.[\]\\\s=!<>()])+`;
const QUOTED = String.raw`'[^']*'|"[^"]*"`;
const STEP = new RegExp(
  String.raw`(?<descent>\.(?=\.))|\.(?<name>${NAME})|\[\?\((?<filter>(?:${QUOTED}|[^'")])*)\)\]|\[(?<subscripts>(?:${QUOTED}|[^'"\]])*)\]|\.`,
  "y",
);
const FILTER = new RegExp(
  String.raw`^@(?<path>(?:${QUOTED}|[^'"=!<>])*)(?:(?<operator>[=!]=|[<>]=?)(?<operand>.*))?$`,
  "s",
);
const PATH_LENGTH_MAX = 4096;
/** A path with many descents could otherwise visit an object's values more often than there is time for. */
const VISITS_MAX = 100_000;

const COMPARISONS: Readonly<Record<string, (left: Json, right: Json) => boolean>> = {
  "==": (left, right) => left === right,
  "!=": (left, right) => left !== right,
  "<": (left, right) => isBefore(left, right),
  ">": (left, right) => isBefore(right, left),
  "<=": (left, right) => left === right || isBefore(left, right),
  ">=": (left, right) => left === right || isBefore(right, left),
};

/** Undefined if the text is no path. */
export function compileJsonPath(text: string): JsonPath | undefined {
  if (text.length > PATH_LENGTH_MAX) return undefined;
  const steps: Step[] = [];
  for (let at = 0; at < text.length;) {
    STEP.lastIndex = at;
    const match = STEP.exec(text);
    const step = match && stepOf(match.groups ?? {});
    if (!step) return undefined;
    steps.push(step);
    at += match[0].length;
  }
  return (root) => {
    let visits = 0;
    const search = (value: Json | undefined, index: number): Json | undefined => {
      const step = steps[index];
      if (!step || value === undefined) return value;
      for (const next of step(value)) {
        const found = search(next, index + 1);
        if (found !== undefined || ++visits > VISITS_MAX) return found;
      }
      return undefined;
    };
    return search(root as Json, 0);
  };
}

function stepOf({ descent, name, filter, subscripts }: Record<string, string | undefined>): Step | undefined {
  if (descent) return withDescendants;
  if (name) return name === "*" ? childrenOf : fieldStep(name.replace(/\\(.)/g, "$1"));
  if (filter !== undefined) return filterStep(filter.trim());
  if (subscripts === undefined) return (value) => [value];
  const steps = (subscripts.match(new RegExp(`${QUOTED}|[^,\\s]+`, "g")) ?? [""]).map(subscriptStep);
  return steps.includes(undefined)
    ? undefined
    : (value) => steps.flatMap((step) => [...(step?.(value) ?? [])]);
}

function subscriptStep(text: string): Step | undefined {
  if (/^['"]/.test(text)) return fieldStep(text.slice(1, -1).replace(/\\(.)/g, "$1"));
  if (/^-?\d+$/.test(text)) return (value) => [itemsOf(value).at(Number(text))];
  const slice = /^(-?\d+)?:(-?\d+)?(?::([1-9]\d*))?$/.exec(text === "*" ? ":" : text);
  if (!slice) return undefined;
  const [, from = 0, to = Infinity, stride = 1] = slice;
  return (value) =>
    itemsOf(value)
      .slice(Number(from), Number(to))
      .filter((_item, index) => index % Number(stride) === 0);
}

function filterStep(text: string): Step | undefined {
  const { path, operator, operand = "" } = FILTER.exec(text)?.groups ?? {};
  const left = path === undefined ? undefined : compileJsonPath(path.trim());
  const right = operandOf(operand.trim());
  const compare = getOwn(COMPARISONS, operator ?? "");
  if (!left || (compare && !right)) return undefined;
  return (value) =>
    itemsOf(value).filter((item) => {
      const [found, wanted] = [left(item), right?.(item)];
      return found !== undefined && (!compare || (wanted !== undefined && compare(found, wanted)));
    });
}

function operandOf(text: string): JsonPath | undefined {
  if (text.startsWith("@")) return compileJsonPath(text.slice(1));
  if (/^(['"]).*\1$/s.test(text)) return () => text.slice(1, -1);
  if (text === "true" || text === "false") return () => text === "true";
  return text && !Number.isNaN(Number(text)) ? () => Number(text) : undefined;
}

function isBefore(left: Json, right: Json): boolean {
  if (typeof left === "number" && typeof right === "number") return left < right;
  return typeof left === "string" && typeof right === "string" && left < right;
}

const itemsOf = (value: Json) => (Array.isArray(value) ? value : []);
const childrenOf = (value: Json) => (isJsonObject(value) ? Object.values(value) : itemsOf(value));
const fieldStep =
  (name: string): Step =>
  (value) => [isJsonObject(value) ? getOwn(value, name) : undefined];

function* withDescendants(value: Json): Iterable<Json> {
  yield value;
  for (const child of childrenOf(value))
    if (child && typeof child === "object") yield* withDescendants(child);
}

/** The keys of a path that names one field, such as `.spec.a` or `.spec['a.b']`. Undefined for any other. */
export function keysOfPath(text: string): string[] | undefined {
  const steps = [...text.matchAll(/\.([^.[\]]+)|\['((?:\\.|[^'\\])*)'\]/gy)];
  if (steps.length === 0 || steps.reduce((length, [step]) => length + step.length, 0) < text.length)
    return undefined;
  return steps.map(([, name, quoted = ""]) => name ?? quoted.replace(/\\(.)/g, "$1"));
}
