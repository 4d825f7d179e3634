// What a PolicyRule means.
import type { PolicyRule } from "@reddwarf/core";
import { type Access, resourcePathOf } from "../access";

const ANY = "*";
export const READ = "get list watch";
export const WRITE = "create delete deletecollection patch update";

const lists = (values: readonly string[] | undefined, value: string) =>
  values?.some((listed) => listed === value || listed === ANY) ?? false;

export function ruleAllows(rule: PolicyRule, access: Access): boolean {
  if (!lists(rule.verbs, access.verb)) return false;
  if ("path" in access) return rule.nonResourceURLs?.some((url) => matchesPath(url, access.path)) ?? false;
  const { resources, resourceNames } = rule;
  const { group, subresource, name } = access;
  if (!lists(rule.apiGroups, group)) return false;
  if (resourceNames?.length && !(name && resourceNames.includes(name))) return false;
  return (
    lists(resources, resourcePathOf(access)) ||
    Boolean(subresource && resources?.includes(`${ANY}/${subresource}`))
  );
}

function matchesPath(pattern: string, path: string): boolean {
  return pattern.endsWith(ANY) ? path.startsWith(pattern.slice(0, -1)) : pattern === path;
}

/**
 * The first thing that `wanted` allows and `held` doesn't. A wildcard in `wanted` is asked for as it stands,
 * so only another wildcard covers it.
 */
export function firstUncovered(
  held: readonly PolicyRule[],
  wanted: readonly PolicyRule[],
): Access | undefined {
  for (const rule of wanted) {
    for (const access of accessesIn(rule)) if (!held.some((own) => ruleAllows(own, access))) return access;
  }
  return undefined;
}

/** How many accesses `firstUncovered` may have to check. */
export function countAccesses(rules: readonly PolicyRule[]): number {
  return rules.reduce(
    (sum, { verbs, apiGroups = [], resources = [], resourceNames, nonResourceURLs = [] }) => {
      const targets = apiGroups.length * resources.length * (resourceNames?.length || 1);
      return sum + verbs.length * (targets + nonResourceURLs.length);
    },
    0,
  );
}

function* accessesIn(rule: PolicyRule): Generator<Access> {
  const { verbs, apiGroups = [], resources = [], resourceNames, nonResourceURLs = [] } = rule;
  const names = resourceNames?.length ? resourceNames : [undefined];
  for (const verb of verbs) {
    for (const path of nonResourceURLs) yield { verb, path };
    for (const group of apiGroups) {
      for (const path of resources) {
        const [, resource = path, subresource] = /^([^/]*)\/(.+)$/s.exec(path) ?? [];
        for (const name of names) yield { verb, group, resource, subresource, name };
      }
    }
  }
}

/** A rule in few words: `rule("get list", "apps", "deployments deployments/scale")`. */
export function rule(verbs: string, group: string, resources: string, names?: string): PolicyRule {
  return {
    verbs: words(verbs),
    apiGroups: [group],
    resources: words(resources),
    ...(names && { resourceNames: words(names) }),
  };
}

export function pathRule(verbs: string, paths: string): PolicyRule {
  return { verbs: words(verbs), nonResourceURLs: words(paths) };
}

export const EVERYTHING = [rule(ANY, ANY, ANY), pathRule(ANY, ANY)];

function words(text: string): string[] {
  return text.trim().split(/\s+/).sort();
}
