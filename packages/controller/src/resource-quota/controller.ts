import { runController } from "@reddwarf/client";
import { keyOf, kindChargedFor, type ResourceQuota, ResourceQuotas } from "@reddwarf/core";
import type { Context } from "../context";
import { byNamespace } from "../shared/ownership";
import { againAt } from "../shared/pace";
import { writeStatus } from "../shared/status";
import { CountedKinds } from "./counted-kinds";
import { quotaStatusOf } from "./status";

/** For a kind that appears without being listed, as in a group that did not answer. */
const LOOK_AGAIN_MS = 30_000;

/** Keeps each ResourceQuota's status. */
export function runResourceQuotas(context: Context): Promise<void> {
  const quotas = context.watchSet.watch(ResourceQuotas);
  const quotasIn = quotas.cache.index(byNamespace);
  let enqueue: (key: string) => void;
  const countedKinds = new CountedKinds(context, (kind, namespace) => {
    const affected = namespace
      ? quotasIn(namespace)
      : quotas.cache.list().filter((quota) => kindsIn(quota).has(kind));
    for (const quota of affected) enqueue(keyOf(quota.metadata));
  });

  return runController(
    {
      name: "resource-quota",
      for: ResourceQuotas,
      watches: [(_watchSet, add) => (enqueue = add)],
      async reconcile(quota) {
        if (!quota) return undefined;
        const { namespace = "" } = quota.metadata;
        const found = await Promise.all(
          [...kindsIn(quota)].map((kind) => countedKinds.objectsOf(kind, namespace)),
        );
        const counted = found.filter((objects) => objects !== undefined);
        const nowMs = Date.now();
        const { status, validUntilMs } = quotaStatusOf(quota, counted, nowMs);
        await writeStatus(ResourceQuotas, quota, status, context);
        return againAt(validUntilMs, counted.length < found.length ? nowMs + LOOK_AGAIN_MS : Infinity);
      },
    },
    context,
  );
}

function kindsIn({ spec }: ResourceQuota): Set<string> {
  return new Set(Object.keys(spec.hard ?? {}).flatMap((name) => kindChargedFor(name) ?? []));
}
