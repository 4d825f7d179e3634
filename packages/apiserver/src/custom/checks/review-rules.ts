import {
  type Allowance,
  CelError,
  occurrencesMax,
  RULE_ESTIMATE_MAX,
  SCHEMA_ESTIMATE_MAX,
} from "../../cel/engine";
import type { Field } from "../../validation/field";
import { eachItem } from "../../validation/rules";
import type { SchemaNode } from "../schema/node";
import { compileRule, resolvePath, type Rule } from "./rule";

const ADVICE =
  "try simplifying the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, and strings are declared";
const BLAMED_MAX = 4;

interface Place {
  /** How often its value can occur in one object. Infinite where the schema sets no bound. */
  readonly occurrences: number;
  /** Whether its value has no counterpart in the old object. */
  readonly isInUnkeyedList: boolean;
}

/** Judges the rules of one schema: that they compile, and what they can cost at worst. */
export class RuleReview {
  private readonly costs: { readonly cost: number; readonly field: Field }[] = [];
  /** Once the time has run out and a rule says so, the rest would only say the same. */
  private isOverdue = false;

  constructor(private readonly allowance: Allowance) {}

  review(root: SchemaNode, field: Field): void {
    this.visit(root, field, { occurrences: 1, isInUnkeyedList: false });
    const total = this.costs.reduce((sum, { cost }) => sum + cost, 0);
    if (total <= SCHEMA_ESTIMATE_MAX) return;
    const dearest = this.costs
      .filter(({ cost }) => cost >= SCHEMA_ESTIMATE_MAX / 100)
      .sort((a, b) => b.cost - a.cost);
    for (const blamed of dearest.slice(0, BLAMED_MAX))
      blamed.field.forbidden(
        "contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema",
      );
    field.forbidden(overBudget("the estimated cost of all rules", total, SCHEMA_ESTIMATE_MAX));
  }

  private visit(node: SchemaNode, field: Field, place: Place): void {
    if (!node.hasRules) return;
    const { schema, item, entry } = node;
    eachItem(schema["x-kubernetes-validations"], field.at("x-kubernetes-validations"), (source, at) => {
      if (this.isOverdue) return;
      this.judge(node, compileRule(node, source, this.allowance), at, place);
      this.isOverdue = this.allowance.isSpent && at.problemCount > 0;
    });
    const times = (count = Infinity) => (count === 0 ? 0 : place.occurrences && place.occurrences * count);
    for (const [key, child] of node.properties) this.visit(child, field.at("properties").key(key), place);
    if (entry)
      this.visit(entry, field.at("additionalProperties"), {
        ...place,
        occurrences: times(schema.maxProperties),
      });
    const isInUnkeyedList = place.isInUnkeyedList || schema["x-kubernetes-list-type"] !== "map";
    if (item) this.visit(item, field.at("items"), { occurrences: times(schema.maxItems), isInUnkeyedList });
  }

  private judge(
    node: SchemaNode,
    { source, test, message }: Rule,
    field: Field,
    { occurrences, isInUnkeyedList }: Place,
  ): void {
    const { rule, messageExpression, fieldPath, optionalOldSelf } = source;
    if (fieldPath && !resolvePath(node, fieldPath, field))
      field
        .at("fieldPath")
        .invalid(fieldPath, "must be a path to a field of the schema, such as .a.b or .a['b.c']");
    if (test instanceof CelError) {
      field.at("rule").invalid(rule, `compilation failed: ${test.message}`);
      return;
    }
    this.charge(
      test.estimatedCost * (occurrences === Infinity ? occurrencesMax(node.schema) : occurrences),
      field.at("rule"),
    );
    if (message instanceof CelError)
      field
        .at("messageExpression")
        .invalid(messageExpression, `messageExpression compilation failed: ${message.message}`);
    else if (message) this.charge(message.estimatedCost, field.at("messageExpression"));
    if (test.uses("oldSelf") && isInUnkeyedList)
      field
        .at("rule")
        .invalid(rule, "oldSelf cannot be used within a list whose x-kubernetes-list-type is not map");
    if (!test.uses("oldSelf") && optionalOldSelf !== undefined)
      field.at("optionalOldSelf").invalid(optionalOldSelf, "may not be set if oldSelf is not used in rule");
  }

  private charge(cost: number, field: Field): void {
    this.costs.push({ cost, field });
    if (cost > RULE_ESTIMATE_MAX) field.forbidden(overBudget("estimated rule cost", cost, RULE_ESTIMATE_MAX));
  }
}

function overBudget(what: string, cost: number, costMax: number): string {
  const factor = cost / costMax;
  return `${what} exceeds budget by factor of ${factor > 100 ? "more than 100" : factor.toFixed(1)}x (${ADVICE})`;
}
