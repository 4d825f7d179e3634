import type { Authorizer } from "../auth/authorizer";
import { signingRequests } from "../auth/certificates/admission";
import { noEscalation } from "../auth/rbac/no-escalation";
import type { Store } from "../store/store";
import type { AdmissionPlugin } from "./admission";
import { namespaceLifecycle } from "./namespace-lifecycle";
import { nodeRestriction } from "./node-restriction";

/** In the order in which they see a write. */
export function admissionPlugins(store: Store, authorizer: Authorizer): AdmissionPlugin[] {
  return [
    namespaceLifecycle(store),
    nodeRestriction,
    noEscalation(store, authorizer),
    signingRequests(authorizer),
  ];
}
