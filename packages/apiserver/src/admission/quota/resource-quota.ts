import {
  allContainers,
  isInQuotaScope,
  type Pod,
  Pods,
  qualifiedName,
  Quantity,
  type QuotaCharge,
  quotaChargeOf,
  quotaNamesFor,
  type ResourceQuota,
  ResourceQuotas,
} from "@reddwarf/core";
import { lookUpAll } from "../../kinds/storage";
import type { Store } from "../../store/store";
import { storageKey } from "../../store/stored-object";
import { type AdmissionPlugin, type Attempt, creates, refuse } from "../admission";
import { StoredUsage } from "./stored-usage";
import { type Turn, Turns } from "./turns";

/** How much more of one name in a quota a write would use. */
interface Increase {
  readonly name: string;
  readonly amount: Quantity;
}

interface Demand {
  readonly quota: ResourceQuota;
  readonly increases: readonly Increase[];
}

/**
 * Refuses a write that would take a namespace past a quota. It counts the stored objects themselves, so it
 * needs neither the quota's status nor the controller that keeps it. It must be the last plugin.
 */
export function resourceQuota(store: Store): AdmissionPlugin {
  const turns = new Turns(store);
  const stored = new StoredUsage(store);

  async function admit(attempt: Attempt, charge: QuotaCharge, demands: readonly Demand[]): Promise<void> {
    const { resource, object, options, relyingOn } = attempt;
    const { namespace = "" } = object.metadata;
    let turn = turns.held(namespace);
    // What the stored objects alone rule out is not worth taking a turn for.
    if (!turn || options.dryRun) checkRoom(attempt, demands, turn);
    if (options.dryRun) return;
    turn ??= await turns.take(namespace);
    checkRoom(attempt, demands, turn);
    turns.hold(turn, storageKey(qualifiedName(resource), object.metadata), charge);
    relyingOn.push(turn.token);
  }

  function checkRoom(attempt: Attempt, demands: readonly Demand[], turn: Turn | undefined): void {
    for (const { quota, increases } of demands) {
      const used = usageFor(attempt, quota, increases, turn);
      const exceeded = increases
        .map(({ name, amount }) => ({
          name,
          requested: amount,
          used: used.get(name) ?? Quantity.ZERO,
          limited: Quantity.parse(quota.spec.hard?.[name] ?? 0),
        }))
        .filter(({ requested, used, limited }) => used.plus(requested).compare(limited) > 0);
      if (exceeded.length === 0) continue;
      const figures = (["requested", "used", "limited"] as const).map(
        (figure) => `${figure}: ${exceeded.map((each) => `${each.name}=${String(each[figure])}`).join()}`,
      );
      refuse(attempt, `exceeded quota: ${quota.metadata.name}, ${figures.join(", ")}`);
    }
  }

  /** What is stored, and what the other writes under way would add to it. */
  function usageFor(
    { resource, object }: Attempt,
    quota: ResourceQuota,
    asked: readonly Increase[],
    turn?: Turn,
  ) {
    const nowMs = Date.now();
    const names = asked.map(({ name }) => name);
    const used = new Map(stored.usedOf(quota, resource, nowMs));
    const ownKey = storageKey(qualifiedName(resource), object.metadata);
    const siblings = storageKey(qualifiedName(resource), { namespace: object.metadata.namespace, name: "" });
    for (const [key, charge] of turn?.underWay ?? []) {
      if (key === ownKey || !key.startsWith(siblings)) continue;
      const current = store.get(key);
      const before = current && stored.chargeOf(resource, current, nowMs);
      for (const { name, amount } of increasesUnder(quota, names, charge, before)) {
        used.set(name, amount.plus(used.get(name) ?? Quantity.ZERO));
      }
    }
    return used;
  }

  return {
    validate(attempt) {
      const { operation, resource, subresource, object, old } = attempt;
      if (!resource.namespaced || operation === "delete" || subresource === "status") return;
      const quotas = lookUpAll(store, ResourceQuotas, { namespace: object.metadata.namespace });
      if (quotas.length === 0) return;

      const nowMs = Date.now();
      const charge = quotaChargeOf(resource, object, nowMs);
      const before = old && quotaChargeOf(resource, old, nowMs);
      const demands: Demand[] = [];
      for (const quota of quotas.sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1))) {
        const names = quotaNamesFor(quota.spec, qualifiedName(resource));
        if (creates(attempt, Pods) && isInQuotaScope(quota.spec, charge)) checkStated(attempt, quota, names);
        const increases = increasesUnder(quota, names, charge, before);
        if (increases.length > 0) demands.push({ quota, increases });
      }
      return demands.length > 0 ? admit(attempt, charge, demands) : undefined;
    },
  };
}

function increasesUnder(
  { spec }: ResourceQuota,
  names: readonly string[],
  after: QuotaCharge,
  before?: QuotaCharge,
): Increase[] {
  if (!isInQuotaScope(spec, after)) return [];
  const counted = before && isInQuotaScope(spec, before) ? before.amounts : undefined;
  return names.flatMap((name) => {
    const amount = after.amounts.get(name)?.minus(counted?.get(name) ?? Quantity.ZERO);
    return amount?.sign === 1 ? { name, amount } : [];
  });
}

const MUST_BE_STATED = /^(?:(?<side>requests|limits)\.)?(?<resource>cpu|memory)$/;

/** A container that states no amount could take any, which would make the quota void. */
function checkStated(attempt: Attempt<Pod>, quota: ResourceQuota, names: readonly string[]): void {
  const { spec } = attempt.object;
  const problems = names.flatMap((name) => {
    const { side, resource } = MUST_BE_STATED.exec(name)?.groups ?? {};
    const states = ({ resources }: Pick<Pod["spec"], "resources">) =>
      !resource || resources?.[side === "limits" ? side : "requests"]?.[resource];
    const silent = states(spec) ? [] : allContainers(spec).filter((container) => !states(container));
    return silent.length > 0
      ? `${name} for: ${silent
          .map((container) => container.name)
          .sort()
          .join()}`
      : [];
  });
  if (problems.length > 0)
    refuse(attempt, `failed quota: ${quota.metadata.name}: must specify ${problems.join("; ")}`);
}
