// One entry of `x-kubernetes-validations`, compiled.
import type { ValidationRule } from "@reddwarf/core";
import {
  type Allowance,
  BOOL,
  CelError,
  compile,
  optionalOf,
  type Program,
  STRING,
  typeOfSchema,
} from "../../cel/engine";
import type { Field } from "../../validation/field";
import { keysOfPath } from "../json-path";
import { childOf, type SchemaNode } from "../schema/node";

export interface Rule {
  readonly source: ValidationRule;
  readonly test: Program | CelError;
  readonly message: Program | CelError | undefined;
}

const known = new WeakMap<SchemaNode, readonly Rule[]>();

export function rulesOf(node: SchemaNode, allowance: Allowance): readonly Rule[] {
  let rules = known.get(node);
  if (!rules) {
    const sources = node.schema["x-kubernetes-validations"] ?? [];
    rules = allowance.freeOfCharge(() => sources.map((source) => compileRule(node, source)));
    known.set(node, rules);
  }
  return rules;
}

export function compileRule(
  { schema, isResource }: SchemaNode,
  source: ValidationRule,
  allowance?: Allowance,
): Rule {
  const self = typeOfSchema(schema, isResource);
  if (!self)
    return {
      source,
      test: new CelError("a rule can't see a value whose schema has no type"),
      message: undefined,
    };
  const variables = { self, oldSelf: source.optionalOldSelf ? optionalOf(self) : self };
  const { rule, messageExpression } = source;
  return {
    source,
    test: orCelError(() => compile(rule, variables, BOOL, allowance)),
    message: messageExpression
      ? orCelError(() => compile(messageExpression, variables, STRING, allowance))
      : undefined,
  };
}

export function orCelError<T>(work: () => T): T | CelError {
  try {
    return work();
  } catch (error) {
    if (error instanceof CelError) return error;
    throw error;
  }
}

/** Follows a path such as `.a['b.c']` through the schema. Undefined if it is no path, or leads nowhere. */
export function resolvePath(
  from: SchemaNode,
  path: string,
  start: Field,
): { node: SchemaNode; field: Field } | undefined {
  const keys = keysOfPath(path);
  let [node, field] = [from, start];
  for (const key of keys ?? []) {
    const child = childOf(node, key);
    if (!child) return undefined;
    field = node.properties.has(key) ? field.at(key) : field.key(key);
    node = child;
  }
  return keys && { node, field };
}
