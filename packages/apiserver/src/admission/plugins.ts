import type { Authorizer } from "../auth/authorizer";
import { signingRequests } from "../auth/certificates/admission";
import { noEscalation } from "../auth/rbac/no-escalation";
import { joinTokens } from "../join/admission";
import type { Store } from "../store/store";
import type { AdmissionPlugin } from "./admission";
import { claimResize } from "./claim-resize";
import { defaultClasses } from "./default-classes";
import { defaultTolerations } from "./default-tolerations";
import { deviceAdminAccess } from "./device-admin-access";
import type { Hooks } from "./hooks/hooks";
import { limitRanger } from "./limit-ranger";
import { namespaceLifecycle } from "./namespace-lifecycle";
import { newNodeTaint } from "./new-node-taint";
import { nodeRestriction } from "./node-restriction";
import { nodeVolumes } from "./node-volumes";
import { podSecurity } from "./pod-security/pod-security";
import { priority } from "./priority";
import { resourceQuota } from "./quota/resource-quota";
import { runtimeClass } from "./runtime-class";
import { serviceAccount } from "./service-account";
import { storageProtection } from "./storage-protection";

/** In the order in which they see a write. */
export function admissionPlugins(store: Store, authorizer: Authorizer, hooks?: Hooks): AdmissionPlugin[] {
  const builtIn = [
    namespaceLifecycle(store),
    limitRanger(store),
    serviceAccount(store),
    nodeRestriction,
    nodeVolumes(store),
    newNodeTaint,
    podSecurity(store),
    priority(store),
    defaultTolerations,
    defaultClasses(store),
    storageProtection,
    claimResize(store),
    deviceAdminAccess(store),
    runtimeClass(store),
    noEscalation(store, authorizer),
    signingRequests(authorizer),
    joinTokens(authorizer),
  ];
  return [...builtIn, ...(hooks ? [hooks.plugin(builtIn)] : []), resourceQuota(store)];
}
