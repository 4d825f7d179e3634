import { fail } from "./budget";
import { noOverload } from "./calls";
import { bodiesOf, type Call } from "./macro-call";
import type { Code, Frame } from "./scope";
import { commonType, contentOf, DYN, isAssignable, optionalOf } from "./types";
import { Optional, type Value } from "./values";

function contentIn({ target }: Call, frame: Frame): Value | undefined {
  const optional = target.run(frame);
  frame.budget.charge(1);
  return optional instanceof Optional ? optional.value : fail("no such overload");
}

export function optionalMap(call: Call): Code {
  const { node, name, target, scope } = call;
  const [body] = bodiesOf(call, [contentOf(target.type)]);
  const type = name === "optMap" ? optionalOf(body.type) : body.type;
  if (![target.type, type].every((each) => isAssignable(optionalOf(DYN), each)))
    throw noOverload(node, name, [target.type, body.type]);
  const run = (frame: Frame) => {
    const value = contentIn(call, frame);
    if (value === undefined) return Optional.NONE;
    frame.slots[scope.nextSlot] = value;
    return name === "optMap" ? new Optional(body.run(frame)) : body.run(frame);
  };
  return { type, cost: target.cost + body.cost + 1, run };
}

export function optionalOr(call: Call): Code {
  const { node, name, target } = call;
  const [other] = bodiesOf(call, []);
  const type = commonType(name === "or" ? target.type : contentOf(target.type), other.type);
  if (!type || !isAssignable(optionalOf(DYN), target.type))
    throw noOverload(node, name, [target.type, other.type]);
  const run = (frame: Frame) => {
    const value = contentIn(call, frame);
    if (value === undefined) return other.run(frame);
    return name === "or" ? new Optional(value) : value;
  };
  return { type, cost: target.cost + other.cost + 1, run };
}
