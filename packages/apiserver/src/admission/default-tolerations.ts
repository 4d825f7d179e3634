import { Pods, TAINT_NOT_READY, TAINT_UNREACHABLE, type Toleration } from "@reddwarf/core";
import { type AdmissionPlugin, writes } from "./admission";

const TOLERATION_SECONDS = 300;

/** Lets a pod outlast a short outage of its node, unless it has its own say about that. */
export const defaultTolerations: AdmissionPlugin = {
  mutate(attempt) {
    if (attempt.subresource || !writes(attempt, Pods)) return;
    const tolerations = (attempt.object.spec.tolerations ??= []);
    for (const key of [TAINT_NOT_READY, TAINT_UNREACHABLE]) {
      const covers = (given: Toleration) =>
        (given.key ?? key) === key && (given.effect ?? "NoExecute") === "NoExecute";
      if (tolerations.some(covers)) continue;
      tolerations.push({
        key,
        operator: "Exists",
        effect: "NoExecute",
        tolerationSeconds: TOLERATION_SECONDS,
      });
    }
  },
};
