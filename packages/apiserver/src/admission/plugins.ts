import type { Store } from "../store/store";
import type { AdmissionPlugin } from "./admission";
import { namespaceLifecycle } from "./namespace-lifecycle";

/** In the order in which they see a write. */
export function admissionPlugins(store: Store): AdmissionPlugin[] {
  return [namespaceLifecycle(store)];
}
