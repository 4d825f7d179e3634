// Which requests a webhook, a policy or a binding is for.
import {
  type LabelSelector,
  type Labels,
  matchesLabels,
  type MatchResources,
  type NamedRuleWithOperations,
  Namespaces,
  requirementsOf,
  type Resource,
} from "@reddwarf/core";
import { lookUp } from "../../kinds/storage";
import type { Store } from "../../store/store";
import { isEmptySelector } from "../../validation/label-selector";
import type { Review, Version } from "./review";

/** The version in which the request is to be shown, or nothing if it doesn't match. */
export function matchedVersion(store: Store, match: MatchResources, review: Review): Version | undefined {
  const { resourceRules, excludeResourceRules, matchPolicy, namespaceSelector, objectSelector } = match;
  const own: Version = { resource: review.resource, to: (object) => object, from: (object) => object };
  const versionUnder = (rules: readonly NamedRuleWithOperations[] = []) => {
    const relevant = rules.filter((rule) => coversAnyVersion(rule, review));
    const isNamed = ({ resource }: Version) => relevant.some((rule) => namesVersion(rule, resource));
    if (relevant.length === 0) return undefined;
    return isNamed(own) ? own : matchPolicy === "Exact" ? undefined : review.equivalents?.().find(isNamed);
  };
  const version = resourceRules ? versionUnder(resourceRules) : own;
  const isMatch =
    version &&
    !versionUnder(excludeResourceRules) &&
    selectsObject(objectSelector, review) &&
    selectsNamespace(store, namespaceSelector, review);
  return isMatch ? version : undefined;
}

const covers = (patterns: readonly string[] | undefined, value: string) =>
  patterns?.some((pattern) => pattern === "*" || pattern === value) ?? false;

function namesVersion(
  { apiGroups, apiVersions }: NamedRuleWithOperations,
  resource: Resource<unknown>,
): boolean {
  return covers(apiGroups, resource.group) && covers(apiVersions, resource.version);
}

function coversAnyVersion(rule: NamedRuleWithOperations, review: Review): boolean {
  const { operation, resource, subresource = "", name = "" } = review;
  const coversPath = (path: string) => {
    const [plural = "", part = ""] = path.split("/");
    return covers([plural], resource.plural) && covers([part], subresource);
  };
  return (
    covers(rule.operations, operation) &&
    covers([rule.scope ?? "*"], resource.namespaced ? "Namespaced" : "Cluster") &&
    (rule.resources ?? []).some(coversPath) &&
    (rule.resourceNames?.includes(name) ?? true)
  );
}

export const selects = (selector: LabelSelector, labels: Labels | undefined): boolean =>
  matchesLabels(requirementsOf(selector), labels);

function selectsObject(selector: LabelSelector | undefined, { object, old }: Review): boolean {
  if (!selector || isEmptySelector(selector)) return true;
  return [object, old].some((each) => each?.metadata && selects(selector, each.metadata.labels));
}

function selectsNamespace(store: Store, selector: LabelSelector | undefined, review: Review): boolean {
  const { resource, subresource, namespace, object } = review;
  if (!selector || isEmptySelector(selector) || !namespace) return true;
  const isItself = resource === Namespaces && !subresource && object;
  return selects(
    selector,
    (isItself ? object : lookUp(store, Namespaces, { name: namespace }))?.metadata?.labels,
  );
}
