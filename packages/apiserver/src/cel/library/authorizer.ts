// `authorizer.group("apps").resource("deployments").namespace("a").check("get").allowed()`
import { define } from "../overload";
import type { Type } from "../types";
import { Atom, Composite } from "../values";

export const AUTHORIZER: Type = { name: "Authorizer" };
export const RESOURCE_CHECK: Type = { name: "ResourceCheck" };

/** So that one expression can ask twice, and no more. */
const CHECK_COST = 350_000;

type Part =
  "path" | "group" | "resource" | "subresource" | "namespace" | "name" | "fieldSelector" | "labelSelector";

export type Question = Partial<Record<Part, string>> & {
  /** Who is asked about, if not the caller. */
  readonly serviceAccount?: { readonly namespace: string; readonly name: string };
};

interface Decision {
  readonly allowed: boolean;
  readonly reason: string;
}

/** A question, as far as it has been put. */
export class Authorizer extends Composite {
  constructor(
    readonly decide: (verb: string, question: Question) => Decision,
    readonly typeName = AUTHORIZER.name,
    readonly question: Question = {},
  ) {
    super();
  }

  with(more: Question, typeName = RESOURCE_CHECK.name): Authorizer {
    return new Authorizer(this.decide, typeName, { ...this.question, ...more });
  }
}

const step = (from: string, part: Part, to: string) =>
  define(`${from}.${part}(string): ${to}`, ([asked, text]: [Authorizer, string]) =>
    asked.with({ [part]: text }, to),
  );

const check = ([{ decide, question }, verb]: [Authorizer, string]) =>
  new Atom("Decision", "", decide(verb, question));

export const authorization = [
  define(
    "Authorizer.serviceAccount(string, string): Authorizer",
    ([asked, namespace, name]: [Authorizer, string, string]) =>
      asked.with({ serviceAccount: { namespace, name } }, AUTHORIZER.name),
  ),
  step("Authorizer", "path", "PathCheck"),
  step("Authorizer", "group", "GroupCheck"),
  step("GroupCheck", "resource", "ResourceCheck"),
  ...(["subresource", "namespace", "name", "fieldSelector", "labelSelector"] as const).map((part) =>
    step("ResourceCheck", part, "ResourceCheck"),
  ),
  ...["PathCheck", "ResourceCheck"].map((type) =>
    define(`${type}.check(string): Decision`, check, { cost: () => CHECK_COST }),
  ),
  define("Decision.allowed(): bool", ([{ value }]: [Atom<Decision>]) => value.allowed),
  define("Decision.reason(): string", ([{ value }]: [Atom<Decision>]) => value.reason),
  // Our authorizers decide from memory, and can't fail.
  define("Decision.errored(): bool", () => false),
  define("Decision.error(): string", () => ""),
];
