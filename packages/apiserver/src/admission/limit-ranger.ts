import {
  allContainers,
  type Container,
  getOwn,
  type LimitRange,
  type LimitRangeItem,
  LimitRanges,
  PersistentVolumeClaims,
  type Pod,
  Pods,
  type PodSpec,
  podTotals,
  Quantity,
  type ResourceRequirements,
  setOwn,
} from "@reddwarf/core";
import { lookUpAll } from "../kinds/storage";
import type { Store } from "../store/store";
import { type AdmissionPlugin, type Attempt, creates, refuse, writes } from "./admission";

type Side = "requests" | "limits";
/** What a container, a pod or a claim asks for. */
type Asked = (side: Side, resource: string) => Quantity | undefined;

const DEFAULTS_ANNOTATION = "kubernetes.io/limit-ranger";
const PROBLEMS_MAX = 50;

/** Fills in a namespace's default requests and limits, and holds pods and claims to its bounds. */
export function limitRanger(store: Store): AdmissionPlugin {
  const rangesFor = ({ object }: Attempt) =>
    lookUpAll(store, LimitRanges, { namespace: object.metadata.namespace }).sort((a, b) =>
      a.metadata.name < b.metadata.name ? -1 : 1,
    );

  function check(attempt: Attempt, problemsUnder: (item: LimitRangeItem) => string[]): void {
    const items = rangesFor(attempt).flatMap(itemsOf);
    if (items.length === 0) return;
    const problems = [...new Set(items.flatMap(problemsUnder))].slice(0, PROBLEMS_MAX);
    if (problems.length > 0)
      refuse(attempt, problems.length > 1 ? `[${problems.join(", ")}]` : problems.join());
  }

  return {
    mutate(attempt) {
      if (creates(attempt, Pods))
        for (const range of rangesFor(attempt)) applyDefaults(attempt.object, range);
    },

    validate(attempt) {
      if (writes(attempt, Pods) && (!attempt.old || attempt.subresource === "resize")) {
        const { spec } = attempt.object;
        check(attempt, (item) => askedIn(spec, item.type).flatMap((asked) => problemsOf(asked, item)));
      }
      if (
        writes(attempt, PersistentVolumeClaims) &&
        !attempt.subresource &&
        !attempt.old?.metadata.deletionTimestamp
      ) {
        const { resources } = attempt.object.spec;
        check(attempt, (item) =>
          item.type === "PersistentVolumeClaim" ? claimProblems(resources, item) : [],
        );
      }
    },
  };
}

// A missing list is stored as null.
const itemsOf = ({ spec }: LimitRange) => (Array.isArray(spec.limits) ? spec.limits : []);

function applyDefaults({ metadata, spec }: Pod, range: LimitRange): void {
  const item = itemsOf(range).find(({ type }) => type === "Container");
  const fill = (container: Container, role: string) =>
    [fillIn(container, "requests", item?.defaultRequest), fillIn(container, "limits", item?.default)].flatMap(
      (what) => (what ? `${what} for ${role} ${container.name}` : []),
    );
  const filled = [
    ...spec.containers.flatMap((container) => fill(container, "container")),
    ...(spec.initContainers ?? []).flatMap((container) => fill(container, "init container")),
  ];
  if (filled.length === 0) return;
  (metadata.annotations ??= {})[DEFAULTS_ANNOTATION] = `LimitRanger plugin set: ${filled.join("; ")}`;
}

/** Returns what it set, such as "cpu, memory request". */
function fillIn(container: Container, side: Side, defaults: Record<string, string> = {}): string | undefined {
  const missing = Object.entries(defaults).filter(([name]) => !getOwn(container.resources?.[side], name));
  for (const [name, amount] of missing) setOwn(((container.resources ??= {})[side] ??= {}), name, amount);
  const names = missing.map(([name]) => name).sort();
  return names.length > 0 ? `${names.join(", ")} ${side.slice(0, -1)}` : undefined;
}

function askedIn(spec: PodSpec, type: string): Asked[] {
  if (type === "Container") return allContainers(spec).map(({ resources }) => askedBy(resources));
  if (type !== "Pod") return [];
  const totals = { requests: podTotals(spec, "requests"), limits: podTotals(spec, "limits") };
  return [(side, name) => totals[side].get(name)];
}

function askedBy(resources: ResourceRequirements | undefined): Asked {
  return (side, name) => {
    const text = getOwn(resources?.[side], name);
    return text === undefined ? undefined : Quantity.parse(text);
  };
}

function problemsOf(asked: Asked, item: LimitRangeItem): string[] {
  return [
    ...outOfBounds(asked, item, "min", "requests", "limits"),
    ...outOfBounds(asked, item, "max", "limits", "requests"),
    ...overRatio(asked, item),
  ];
}

/** A claim's limit means nothing, so both bounds are for its request. */
function claimProblems(resources: ResourceRequirements | undefined, item: LimitRangeItem): string[] {
  const asked = askedBy(resources);
  return [...outOfBounds(asked, item, "min", "requests"), ...outOfBounds(asked, item, "max", "requests")];
}

/** The `needed` side must be given and within the bound. The `other` must be within it if given. */
function outOfBounds(
  asked: Asked,
  item: LimitRangeItem,
  bound: "min" | "max",
  needed: Side,
  other = needed,
): string[] {
  const beyond = bound === "min" ? -1 : 1;
  return Object.entries(item[bound] ?? {}).flatMap(([name, text]) => {
    const rule = `${bound}imum ${name} usage per ${item.type} is ${text}`;
    if (!asked(needed, name)) return `${rule}, but no ${needed.slice(0, -1)} is given`;
    const side = [needed, other].find((each) => asked(each, name)?.compare(Quantity.parse(text)) === beyond);
    return side ? `${rule}, but ${side.slice(0, -1)} is ${String(asked(side, name))}` : [];
  });
}

function overRatio(asked: Asked, { type, maxLimitRequestRatio = {} }: LimitRangeItem): string[] {
  return Object.entries(maxLimitRequestRatio).flatMap(([name, text]) => {
    const rule = `${name} max limit to request ratio per ${type} is ${text}`;
    const request = asked("requests", name)?.nanos;
    const limit = asked("limits", name)?.nanos;
    if (!request || !limit) return `${rule}, which needs a request and a limit above zero`;
    const isOver = limit * 1000n > request * Quantity.parse(text).millis;
    return isOver ? `${rule}, but the ratio is ${(Number(limit) / Number(request)).toFixed(3)}` : [];
  });
}
