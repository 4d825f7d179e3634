import { controllerRevisionKind } from "./apps/controller-revision";
import { daemonSetKind } from "./apps/daemon-set";
import { deploymentKind } from "./apps/deployment";
import { replicaSetKind } from "./apps/replica-set";
import { statefulSetKind } from "./apps/stateful-set";
import { cronJobKind } from "./batch/cron-job";
import { jobKind } from "./batch/job";
import { signingRequestKind } from "./certificates/signing-request";
import { leaseKind } from "./coordination/lease";
import { configMapKind } from "./core/config-map";
import { eventKind } from "./core/event";
import { limitRangeKind } from "./core/limit-range";
import { namespaceKind } from "./core/namespace";
import { nodeKind } from "./core/node";
import { podTemplateKind } from "./core/pod-template";
import { replicationControllerKind } from "./core/replication-controller";
import { resourceQuotaKind } from "./core/resource-quota";
import { secretKind } from "./core/secret";
import { serviceAccountKind } from "./core/service-account";
import { serviceKind } from "./core/service/service";
import type { Kind } from "./kind";
import { podKind } from "./pod/pod";
import { podDisruptionBudgetKind } from "./policy/pod-disruption-budget";
import { priorityClassKind } from "./scheduling/priority-class";
import { storageClassKind } from "./storage/storage-class";
import { clusterRoleKind, roleKind } from "./rbac/role";
import { clusterRoleBindingKind, roleBindingKind } from "./rbac/role-binding";

/** Discovery lists groups in this order, and a group's first version is the preferred one. */
export const BUILT_IN_KINDS: readonly Kind[] = [
  configMapKind,
  eventKind,
  namespaceKind,
  nodeKind,
  podKind,
  podTemplateKind,
  replicationControllerKind,
  secretKind,
  serviceAccountKind,
  serviceKind,
  limitRangeKind,
  resourceQuotaKind,

  controllerRevisionKind,
  daemonSetKind,
  deploymentKind,
  replicaSetKind,
  statefulSetKind,

  cronJobKind,
  jobKind,

  leaseKind,

  podDisruptionBudgetKind,

  storageClassKind,

  priorityClassKind,
  clusterRoleBindingKind,
  clusterRoleKind,
  roleBindingKind,
  roleKind,
  signingRequestKind,
];
