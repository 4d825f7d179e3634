// The CEL of match conditions and policies: what it sees, and how it is run.
import { type ApiObject, type MatchCondition, type Variable } from "@reddwarf/core";
import type { Authorizer } from "../../auth/authorizer";
import { authenticated, serviceAccountUser } from "../../auth/user";
import type { Allowance, Budget, CelSchema, Program, Type, Value } from "../../cel/engine";
import { loadedCel } from "../../cel/load";
import type { AdmissionRequest } from "./review";

export type Bindings = Readonly<Record<string, unknown>>;
export type Declarations = Readonly<Record<string, Type>>;

const MATCH_CONDITIONS_BUDGET = 2_500_000;

const text = { type: "string" };
const texts = { type: "array", items: text };
const struct = (properties: Record<string, CelSchema>) => ({ type: "object", properties });
const kind = struct({ group: text, version: text, kind: text });
const resource = struct({ group: text, version: text, resource: text });
const REQUEST = struct({
  kind,
  resource,
  subResource: text,
  requestKind: kind,
  requestResource: resource,
  requestSubResource: text,
  name: text,
  namespace: text,
  operation: text,
  userInfo: struct({
    username: text,
    uid: text,
    groups: texts,
    extra: { type: "object", additionalProperties: texts },
  }),
  dryRun: { type: "boolean" },
  options: { "x-kubernetes-int-or-string": true },
});

export function declarations({ hasParams = false, hasAuthorizer = true } = {}): Declarations {
  const { AUTHORIZER, DYN, RESOURCE_CHECK, typeOfSchema } = loadedCel();
  return {
    object: DYN,
    oldObject: DYN,
    namespaceObject: DYN,
    request: typeOfSchema(REQUEST) ?? DYN,
    ...(hasParams && { params: DYN }),
    ...(hasAuthorizer && { authorizer: AUTHORIZER, "authorizer.requestResource": RESOURCE_CHECK }),
  };
}

export function bindingsFor(
  authorizer: Authorizer,
  request: AdmissionRequest,
  namespaceObject?: ApiObject,
): Bindings {
  const { object, oldObject, userInfo, requestResource, subResource: subresource, namespace, name } = request;
  const asking = new (loadedCel().Authorizer)(
    (verb, { serviceAccount, path, group = "", resource = "", ...rest }) => {
      const user = serviceAccount
        ? authenticated(serviceAccountUser(serviceAccount))
        : { username: "", groups: [], ...userInfo };
      const reason = authorizer.reasonToAllow(
        user,
        path === undefined ? { verb, group, resource, ...rest } : { verb, path },
      );
      return { allowed: reason !== undefined, reason: reason ?? "" };
    },
  );
  const { group, resource } = requestResource;
  return {
    object,
    oldObject,
    namespaceObject,
    request,
    authorizer: asking,
    "authorizer.requestResource": asking.with({ group, resource, subresource, namespace, name }),
  };
}

/** An expression that doesn't compile is kept as one that fails, for its failure policy to judge. */
export class Expression {
  private readonly program: Program | undefined;
  readonly problem: string | undefined;

  constructor(
    readonly source: string,
    declared: Declarations,
    result?: Type,
    allowance?: Allowance,
  ) {
    const { compile, CelError } = loadedCel();
    try {
      this.program = compile(source, declared, result, allowance);
    } catch (error) {
      if (!(error instanceof CelError)) throw error;
      this.problem = `compilation failed: ${error.message}`;
    }
  }

  get type(): Type {
    return this.program?.type ?? loadedCel().DYN;
  }

  run(bindings: Bindings, budget: Budget): Value | Error {
    const { CelError } = loadedCel();
    try {
      return this.program ? this.program.run(bindings, budget) : new CelError(this.problem);
    } catch (error) {
      if (!(error instanceof CelError)) throw error;
      error.message = `expression '${this.source}' resulted in error: ${error.message}`;
      return error;
    }
  }
}

/** A policy's variables. Each sees those before it, and is worked out at most once, when it is first read. */
export class Variables {
  readonly expressions: readonly Expression[];
  private readonly fields = new Map<string, { key: string; type: Type }>();

  constructor(
    private readonly variables: readonly Variable[],
    declared: Declarations,
    allowance?: Allowance,
  ) {
    this.expressions = variables.map(({ name, expression: source }) => {
      const expression = new Expression(source, this.addTo(declared), undefined, allowance);
      this.fields.set(name, { key: name, type: expression.type });
      return expression;
    });
  }

  addTo(declared: Declarations): Declarations {
    return { ...declared, variables: { name: "object", fields: this.fields } };
  }

  bind(given: Bindings, budget: Budget): Bindings {
    const fields = new Map<string, () => Value>();
    const bindings = { ...given, variables: new (loadedCel().LazyFields)(fields) };
    this.expressions.forEach((expression, index) =>
      fields.set(this.variables[index]?.name ?? "", () => {
        const value = expression.run(bindings, budget);
        if (value instanceof Error) throw value;
        return value;
      }),
    );
    return bindings;
  }
}

export function compileConditions(
  conditions: readonly MatchCondition[],
  declared: Declarations,
  allowance?: Allowance,
): Expression[] {
  return conditions.map(
    ({ expression }) => new Expression(expression, declared, loadedCel().BOOL, allowance),
  );
}

/** One that is false settles the matter, even if another fails. */
export function conditionsHold(
  conditions: readonly Expression[],
  allowance: Allowance,
  bind: (budget: Budget) => Bindings,
): boolean | Error {
  const budget = new (loadedCel().Budget)(allowance, MATCH_CONDITIONS_BUDGET);
  const bindings = bind(budget);
  const verdicts = conditions.map((condition) => condition.run(bindings, budget));
  return !verdicts.includes(false) && (verdicts.find((verdict) => verdict instanceof Error) ?? true);
}
