import { isConditionTrue, Nodes, TAINT_NOT_READY } from "@reddwarf/core";
import { type AdmissionPlugin, creates } from "./admission";

/**
 * Keeps pods off a new node until the controller has looked at it. One that arrives Ready is left alone,
 * since the controller would only take the taint off again.
 */
export const newNodeTaint: AdmissionPlugin = {
  mutate(attempt) {
    if (!creates(attempt, Nodes)) return;
    const { spec, status } = attempt.object;
    if (isConditionTrue(status.conditions, "Ready")) return;
    if (spec.taints?.some(({ key, effect }) => key === TAINT_NOT_READY && effect === "NoSchedule")) return;
    (spec.taints ??= []).push({ key: TAINT_NOT_READY, effect: "NoSchedule" });
  },
};
