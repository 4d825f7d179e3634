import { type Access, resourcePathOf, type ResourceAccess } from "../auth/access";
import { CONTROLLER, SCHEDULER, type User } from "../auth/user";

export const LEVELS = ["None", "Metadata", "Request", "RequestResponse"] as const;
export const STAGES = ["RequestReceived", "ResponseStarted", "ResponseComplete", "Panic"] as const;
export type Level = (typeof LEVELS)[number];
export type Stage = (typeof STAGES)[number];

export interface GroupResources {
  readonly group?: string;
  readonly resources?: readonly string[];
  readonly resourceNames?: readonly string[];
}

/** A rule of an audit.k8s.io/v1 Policy. A list that is missing or empty matches everything. */
export interface Rule {
  readonly level: Level;
  readonly users?: readonly string[];
  readonly userGroups?: readonly string[];
  readonly verbs?: readonly string[];
  readonly resources?: readonly GroupResources[];
  readonly namespaces?: readonly string[];
  readonly nonResourceURLs?: readonly string[];
  readonly omitStages?: readonly Stage[];
  readonly omitManagedFields?: boolean;
}

export interface Policy {
  readonly rules: readonly Rule[];
  /** For a request that gets 401 or 403, in place of a rule that says None. A policy file has no such thing. */
  readonly refusals?: Rule;
}

const METADATA: Rule = { level: "Metadata", omitStages: ["RequestReceived"] };
const READS = ["get", "list", "watch"];
const ROUTINE: readonly GroupResources[] = [
  { group: "", resources: ["events", "nodes/status", "pods/status"] },
  { group: "events.k8s.io" },
  { group: "coordination.k8s.io" },
];

/** Who did what, less the daemons' routine, which would be nearly all of it. */
export const DEFAULT_POLICY: Policy = {
  refusals: METADATA,
  rules: [
    { level: "None", nonResourceURLs: ["/healthz*", "/livez*", "/readyz*", "/metrics", "/version"] },
    { level: "None", verbs: ["get"], nonResourceURLs: ["/api*", "/openapi/*"] },
    { ...METADATA, resources: [{ group: "", resources: ["secrets"] }] },
    ...[{ users: [SCHEDULER.username, CONTROLLER.username] }, { userGroups: ["system:nodes"] }].flatMap(
      (daemons): Rule[] => [
        { level: "None", ...daemons, verbs: READS },
        { level: "None", ...daemons, resources: ROUTINE },
      ],
    ),
    METADATA,
  ],
};

/** The first that matches. `user` is the one who logged in, whomever they impersonate. */
export function ruleFor({ rules }: Policy, user: User | undefined, access: Access): Rule | undefined {
  return rules.find(
    (rule) =>
      anyOrAll(rule.users, (name) => name === user?.username) &&
      anyOrAll(rule.userGroups, (group) => user?.groups.includes(group) ?? false) &&
      anyOrAll(rule.verbs, (verb) => verb === access.verb) &&
      ("path" in access ? coversPath(rule, access.path) : coversResource(rule, access)),
  );
}

function anyOrAll<T>(list: readonly T[] | undefined, matches: (item: T) => boolean): boolean {
  return !list?.length || list.some(matches);
}

function coversPath({ resources, namespaces, nonResourceURLs }: Rule, path: string): boolean {
  if (resources?.length || namespaces?.length) return false;
  return anyOrAll(nonResourceURLs, (url) =>
    url.endsWith("*") ? path.startsWith(url.slice(0, -1)) : url === path,
  );
}

function coversResource(rule: Rule, access: ResourceAccess): boolean {
  const { resource, subresource } = access;
  const spellings = ["*", resourcePathOf(access), `${resource}/*`, subresource && `*/${subresource}`];
  return (
    !rule.nonResourceURLs?.length &&
    anyOrAll(rule.namespaces, (namespace) => namespace === (access.namespace ?? "")) &&
    anyOrAll(
      rule.resources,
      ({ group = "", resources, resourceNames }) =>
        (group === "*" || group === access.group) &&
        anyOrAll(resources, (each) => spellings.includes(each)) &&
        anyOrAll(resourceNames, (name) => name === access.name),
    )
  );
}
