import { apiServiceKind } from "../aggregation/kind";
import { definitionKind } from "../custom/definition/kind";
import { policyKind } from "./admission/policy";
import { policyBindingKind } from "./admission/policy-binding";
import {
  mutatingWebhookConfigurationKind,
  validatingWebhookConfigurationKind,
} from "./admission/webhook-configuration";
import { controllerRevisionKind } from "./apps/controller-revision";
import { daemonSetKind } from "./apps/daemon-set";
import { deploymentKind } from "./apps/deployment";
import { replicaSetKind } from "./apps/replica-set";
import { statefulSetKind } from "./apps/stateful-set";
import { autoscalerKind } from "./autoscaling/horizontal-pod-autoscaler";
import { autoscalerV1Kind } from "./autoscaling/v1";
import { cronJobKind } from "./batch/cron-job";
import { jobKind } from "./batch/job";
import { signingRequestKind } from "./certificates/signing-request";
import { leaseKind } from "./coordination/lease";
import { configMapKind } from "./core/config-map";
import { endpointsKind } from "./core/endpoints";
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
import { persistentVolumeClaimKind } from "./core/volume/claim";
import { persistentVolumeKind } from "./core/volume/volume";
import { endpointSliceKind } from "./discovery/endpoint-slice";
import { eventsV1EventKind } from "./events/event";
import type { Kind } from "./kind";
import { ingressKind } from "./networking/ingress";
import { ingressClassKind } from "./networking/ingress-class";
import { ipAddressKind } from "./networking/ip-address";
import { networkPolicyKind } from "./networking/network-policy";
import { serviceCidrKind } from "./networking/service-cidr";
import { runtimeClassKind } from "./node/runtime-class";
import { podKind } from "./pod/pod";
import { podDisruptionBudgetKind } from "./policy/pod-disruption-budget";
import { clusterRoleKind, roleKind } from "./rbac/role";
import { clusterRoleBindingKind, roleBindingKind } from "./rbac/role-binding";
import { deviceClassKind } from "./resource/device-class";
import { resourceClaimKind, resourceClaimTemplateKind } from "./resource/resource-claim";
import { resourceSliceKind } from "./resource/resource-slice";
import { priorityClassKind } from "./scheduling/priority-class";
import { csiDriverKind } from "./storage/csi-driver";
import { csiNodeKind } from "./storage/csi-node";
import { csiStorageCapacityKind } from "./storage/csi-storage-capacity";
import { storageClassKind } from "./storage/storage-class";
import { volumeAttachmentKind } from "./storage/volume-attachment";
import { volumeAttributesClassKind } from "./storage/volume-attributes-class";

/** Discovery lists groups in this order, which is Kubernetes' own, and a group's first version is the preferred one. */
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
  endpointsKind,
  persistentVolumeClaimKind,
  persistentVolumeKind,

  apiServiceKind,

  controllerRevisionKind,
  daemonSetKind,
  deploymentKind,
  replicaSetKind,
  statefulSetKind,

  eventsV1EventKind,

  autoscalerKind,
  autoscalerV1Kind,

  cronJobKind,
  jobKind,

  signingRequestKind,

  ingressKind,
  ingressClassKind,
  ipAddressKind,
  networkPolicyKind,
  serviceCidrKind,

  podDisruptionBudgetKind,

  clusterRoleBindingKind,
  clusterRoleKind,
  roleBindingKind,
  roleKind,

  storageClassKind,
  csiDriverKind,
  csiNodeKind,
  csiStorageCapacityKind,
  volumeAttachmentKind,
  volumeAttributesClassKind,

  mutatingWebhookConfigurationKind,
  policyKind,
  policyBindingKind,
  validatingWebhookConfigurationKind,

  definitionKind,

  priorityClassKind,

  leaseKind,

  runtimeClassKind,

  endpointSliceKind,

  deviceClassKind,
  resourceSliceKind,
  resourceClaimKind,
  resourceClaimTemplateKind,
];
