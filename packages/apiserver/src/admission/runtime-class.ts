import {
  BRAND_ANNOTATION,
  brandOfPod,
  getOwn,
  jsonEqual,
  type Pod,
  Pods,
  Quantity,
  RUNTIME_CLASS_ANNOTATION,
  type RuntimeClass,
  RuntimeClasses,
  type Scheduling,
  type Toleration,
} from "@reddwarf/core";
import { lookUp } from "../kinds/storage";
import type { Store } from "../store/store";
import { type AdmissionPlugin, type Attempt, creates, refuse, writes } from "./admission";

type Amounts = Readonly<Record<string, string>>;

/** Gives a pod the brand, overhead, node selector and tolerations of its RuntimeClass. */
export function runtimeClass(store: Store): AdmissionPlugin {
  return {
    mutate(attempt) {
      if (writes(attempt, Pods) && attempt.old) keepBrand(attempt.object, attempt.old);
      if (!creates(attempt, Pods)) return;
      const { spec } = attempt.object;
      const name = spec.runtimeClassName;
      const chosen = name ? lookUp(store, RuntimeClasses, { name }) : undefined;
      if (name && !chosen) refuse(attempt, `pod rejected: RuntimeClass "${name}" not found`);

      const overhead = chosen?.overhead?.podFixed;
      if (spec.overhead && !areEqual(spec.overhead, overhead ?? {})) {
        refuse(attempt, "pod rejected: spec.overhead may only be what the pod's RuntimeClass sets");
      }
      if (overhead) spec.overhead = { ...overhead };
      if (chosen) addBrand(attempt, chosen);
      if (chosen?.scheduling) addScheduling(attempt, chosen.scheduling);
    },
  };
}

function areEqual(a: Amounts, b: Amounts): boolean {
  const exact = (amounts: Amounts) =>
    Object.fromEntries(
      Object.entries(amounts).map(([name, text]) => [name, String(Quantity.parse(text).nanos)]),
    );
  return jsonEqual(exact(a), exact(b));
}

/** A handler that is no brand is treated like any unknown one: the pod waits, and never runs as something else. */
function addBrand(attempt: Attempt<Pod>, { handler, metadata: { name } }: RuntimeClass): void {
  const { metadata } = attempt.object;
  const own = brandOfPod(attempt.object, handler);
  if (own !== handler)
    refuse(attempt, `the pod asks for the brand ${own}, but its RuntimeClass for ${handler}`);
  metadata.annotations = {
    ...metadata.annotations,
    [BRAND_ANNOTATION]: handler,
    [RUNTIME_CLASS_ANNOTATION]: name,
  };
}

/** A pod can't change its class, so neither can it change or drop the brand that came from that. */
function keepBrand({ metadata }: Pod, old: Pod): void {
  const { [BRAND_ANNOTATION]: brand, [RUNTIME_CLASS_ANNOTATION]: name } = old.metadata.annotations ?? {};
  if (!brand || !name || !old.spec.runtimeClassName) return;
  metadata.annotations = {
    ...metadata.annotations,
    [BRAND_ANNOTATION]: brand,
    [RUNTIME_CLASS_ANNOTATION]: name,
  };
}

function addScheduling(attempt: Attempt<Pod>, { nodeSelector, tolerations = [] }: Scheduling): void {
  const { spec } = attempt.object;
  for (const [key, value] of Object.entries(nodeSelector ?? {})) {
    const own = getOwn(spec.nodeSelector, key) ?? value;
    if (own !== value)
      refuse(attempt, `the pod selects nodes with ${key}=${own}, but its RuntimeClass ${key}=${value}`);
  }
  if (nodeSelector) spec.nodeSelector = { ...spec.nodeSelector, ...nodeSelector };
  const isNew = (toleration: Toleration) => !spec.tolerations?.some((own) => jsonEqual(own, toleration));
  for (const toleration of tolerations.filter(isNew)) (spec.tolerations ??= []).push({ ...toleration });
}
