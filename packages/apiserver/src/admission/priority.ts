import { type Pod, Pods, type PriorityClass, PriorityClasses } from "@reddwarf/core";
import { lookUp, lookUpAll } from "../kinds/storage";
import type { Store } from "../store/store";
import { type AdmissionPlugin, type Attempt, refuse, writes } from "./admission";

/** Turns a pod's class, or the default class, into its priority and preemption policy. */
export function priority(store: Store): AdmissionPlugin {
  /** Should a race have made two, the lower one holds. */
  function defaultClass(): PriorityClass | undefined {
    const defaults = lookUpAll(store, PriorityClasses).filter(({ globalDefault }) => globalDefault);
    return defaults.sort((a, b) => a.value - b.value)[0];
  }

  function resolve(attempt: Attempt<Pod>): void {
    const { spec } = attempt.object;
    const name = spec.priorityClassName;
    const chosen = name ? lookUp(store, PriorityClasses, { name }) : defaultClass();
    if (name && !chosen) refuse(attempt, `no PriorityClass with name ${name} was found`);
    const { value = 0, preemptionPolicy = "PreemptLowerPriority" } = chosen ?? {};
    const insist = (field: "priority" | "preemptionPolicy", right: number | string) => {
      const given = spec[field] ?? right;
      if (given !== right)
        refuse(attempt, `spec.${field} is ${given}, but the pod's priority class makes it ${right}`);
    };
    insist("priority", value);
    insist("preemptionPolicy", preemptionPolicy);
    spec.priorityClassName = chosen?.metadata.name;
    spec.priority = value;
    spec.preemptionPolicy = preemptionPolicy;
  }

  return {
    mutate(attempt) {
      if (attempt.subresource || !writes(attempt, Pods)) return;
      const { object, old } = attempt;
      if (!old) {
        resolve(attempt);
        return;
      }
      // The manifest that made the pod lacks these, and must still be able to replace it.
      object.spec.priority ??= old.spec.priority;
      object.spec.preemptionPolicy ??= old.spec.preemptionPolicy;
    },

    validate(attempt) {
      if (!writes(attempt, PriorityClasses) || !attempt.object.globalDefault) return;
      const { name } = defaultClass()?.metadata ?? attempt.object.metadata;
      if (name !== attempt.object.metadata.name)
        refuse(attempt, `PriorityClass ${name} is already the default`);
    },
  };
}
