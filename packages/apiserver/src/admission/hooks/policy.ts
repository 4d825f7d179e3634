import type { ValidatingAdmissionPolicySpec, Validation } from "@reddwarf/core";
import type { Allowance, Budget } from "../../cel/engine";
import { loadedCel } from "../../cel/load";
import {
  type Bindings,
  compileConditions,
  conditionsHold,
  declarations,
  Expression,
  Variables,
} from "./expressions";

export interface Violation {
  readonly message: string;
  readonly reason?: string;
}

export interface Findings {
  readonly violations: readonly Violation[];
  readonly annotations?: Readonly<Record<string, string>>;
}

const MESSAGE_LENGTH_MAX = 5 * 1024;
const ANNOTATION_LENGTH_MAX = 10 * 1024;

/** A policy's expressions, each list in the order of its spec. CEL must have been loaded. */
export class CompiledPolicy {
  readonly variables: Variables;
  readonly conditions: readonly Expression[];
  readonly validations: readonly { spec: Validation; test: Expression; message: Expression | undefined }[];
  readonly annotations: readonly { key: string; value: Expression }[];

  constructor(
    private readonly spec: ValidatingAdmissionPolicySpec,
    allowance?: Allowance,
  ) {
    const { BOOL, STRING } = loadedCel();
    const hasParams = spec.paramKind !== undefined;
    this.variables = new Variables(spec.variables ?? [], declarations({ hasParams }), allowance);
    const declared = this.variables.addTo(declarations({ hasParams }));
    const forMessages = this.variables.addTo(declarations({ hasParams, hasAuthorizer: false }));
    this.conditions = compileConditions(spec.matchConditions ?? [], declared, allowance);
    this.validations = (spec.validations ?? []).map((each) => ({
      spec: each,
      test: new Expression(each.expression, declared, BOOL, allowance),
      message: each.messageExpression
        ? new Expression(each.messageExpression, forMessages, STRING, allowance)
        : undefined,
    }));
    this.annotations = (spec.auditAnnotations ?? []).map(({ key, valueExpression }) => ({
      key,
      value: new Expression(valueExpression, declared, undefined, allowance),
    }));
  }

  judge(given: Bindings): Findings {
    const allowance = new (loadedCel().Allowance)();
    const applies = conditionsHold(this.conditions, allowance, (budget) =>
      this.variables.bind(given, budget),
    );
    if (applies !== true) return { violations: applies ? this.failure(applies) : [] };

    const budget = new (loadedCel().Budget)(allowance);
    const bindings = this.variables.bind(given, budget);
    const violations = this.validations.flatMap(({ spec, test, message }) => {
      const verdict = test.run(bindings, budget);
      if (verdict instanceof Error) return this.failure(verdict);
      return verdict ? [] : { reason: spec.reason, message: messageOf(spec, message, bindings, budget) };
    });
    const annotations: Record<string, string> = {};
    for (const { key, value } of this.annotations) {
      const text = value.run(bindings, budget);
      if (text instanceof Error) violations.push(...this.failure(text));
      else if (typeof text === "string" && text) annotations[key] = text.slice(0, ANNOTATION_LENGTH_MAX);
    }
    return { violations, annotations };
  }

  private failure({ message }: Error): Violation[] {
    return this.spec.failurePolicy === "Ignore" ? [] : [{ message }];
  }
}

function messageOf(
  spec: Validation,
  expression: Expression | undefined,
  bindings: Bindings,
  budget: Budget,
): string {
  const made = expression?.run(bindings, budget);
  const text = typeof made === "string" ? made.trim() : "";
  if (text && text.length <= MESSAGE_LENGTH_MAX && !text.includes("\n")) return text;
  return spec.message?.trim() || `failed expression: ${spec.expression.trim()}`;
}
