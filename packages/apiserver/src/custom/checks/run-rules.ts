import { isJsonObject, type Json, jsonEqual } from "@reddwarf/core";
import { type Allowance, Budget, CelError, OverBudget } from "../../cel/engine";
import type { Field } from "../../validation/field";
import type { SchemaNode } from "../schema/node";
import { earlierField, earlierItems } from "./earlier";
import { orCelError, resolvePath, type Rule, rulesOf } from "./rule";
import { NO_FIELD } from "./values";

const MESSAGE_LENGTH_MAX = 5 * 1024;

/** Runs the rules that judge one request, until their budget is spent. */
export class RuleRunner {
  private readonly budget: Budget;
  private isStopped = false;

  constructor(allowance: Allowance) {
    this.budget = new Budget(allowance);
  }

  /** A value that an update leaves as it was meets only the rules that compare it with its past. */
  run(
    node: SchemaNode,
    value: Json | undefined,
    old: Json | undefined,
    field: Field,
    isInUnchanged = false,
  ): void {
    if (this.isStopped || !node.hasRules || value === undefined || value === null) return;
    const isUnchanged = isInUnchanged || (old !== undefined && jsonEqual(value, old));
    for (const rule of rulesOf(node, this.budget.allowance)) {
      const isTransition = !(rule.test instanceof CelError) && rule.test.uses("oldSelf");
      const applies = isTransition
        ? rule.source.optionalOldSelf === true || (old ?? null) !== null
        : !isUnchanged;
      if (applies) this.judge(node, rule, { self: value, oldSelf: old ?? undefined }, field);
    }
    const { item: itemNode, entry, properties } = node;
    if (Array.isArray(value) && itemNode?.hasRules) {
      const earlier = earlierItems(node, old);
      value.forEach((item, index) => this.run(itemNode, item, earlier(item), field.at(index), isUnchanged));
    } else if (isJsonObject(value)) {
      for (const key in value) {
        const property = properties.get(key);
        const child = property ?? entry;
        if (child?.hasRules)
          this.run(
            child,
            value[key],
            earlierField(old, key),
            property ? field.at(key) : field.key(key),
            isUnchanged,
          );
      }
    }
  }

  private judge(
    node: SchemaNode,
    rule: Rule,
    variables: { self: Json; oldSelf: Json | undefined },
    field: Field,
  ): void {
    if (this.isStopped) return;
    const { source } = rule;
    const verdict = this.evaluate(rule.test, variables);
    if (verdict === true) return;
    const named = (at: Field) => (at.path ? at : at.at(NO_FIELD));
    const shown = typeof variables.self === "object" ? node.schema.type : variables.self;
    if (verdict instanceof CelError) {
      named(field).invalid(
        shown,
        `${verdict.message} evaluating rule: ${(source.message ?? source.rule).trim().slice(0, MESSAGE_LENGTH_MAX)}`,
      );
      return;
    }
    const made = rule.message && this.evaluate(rule.message, variables);
    const isUsable =
      typeof made === "string" && made.trim() && made.length <= MESSAGE_LENGTH_MAX && !/[\r\n]/.test(made);
    const message = (isUsable ? made : (source.message ?? `failed rule: ${source.rule.trim()}`))
      .trim()
      .slice(0, MESSAGE_LENGTH_MAX);
    const at = named(resolvePath(node, source.fieldPath ?? "", field)?.field ?? field);
    if (source.reason === "FieldValueRequired") at.required(message);
    else if (source.reason === "FieldValueForbidden") at.forbidden(message);
    else if (source.reason === "FieldValueDuplicate") at.duplicate(shown, message);
    else at.invalid(shown, message);
  }

  private evaluate(program: Rule["test"], variables: Record<string, unknown>): unknown {
    const result =
      program instanceof CelError ? program : orCelError(() => program.run(variables, this.budget));
    // The rule that is cut off refuses the object, so the rest need not run.
    if (result instanceof OverBudget) this.isStopped = true;
    return result;
  }
}
