// What `kubectl explain` prints.
import { getOwn } from "@reddwarf/core";
import { FIELDS, FIELDS_OF_ANY_KIND } from "./field-descriptions";

const TYPES: Record<string, string> = {
  Binding: "Assigns a pod to a node.",
  CertificateSigningRequest: "Asks a signer for an X.509 certificate.",
  ClusterRole: "A set of permissions that can be granted in any namespace, or across the cluster.",
  ClusterRoleBinding: "Grants a ClusterRole across the cluster.",
  ComponentStatus: "The health of a part of the control plane. Deprecated.",
  ConfigMap: "Settings and files for pods, by key.",
  ControllerRevision: "One unchangeable version of a workload's template, kept for rollbacks.",
  CronJob: "Starts Jobs on a schedule.",
  CSIDriver: "Says what a storage driver needs and supports.",
  CSINode: "Lists the storage drivers on a node.",
  CSIStorageCapacity: "How much room a storage class has in one part of the cluster.",
  CustomResourceDefinition: "Adds a kind to the API: its names, its versions and their schemas.",
  DaemonSet: "Runs one pod on every node that matches.",
  Deployment:
    "Keeps a number of identical pods running, and replaces them gradually when their template changes.",
  DeviceClass: "A sort of device that a ResourceClaim can ask for.",
  Endpoints: "The addresses behind a Service, in the form that came before EndpointSlice.",
  EndpointSlice: "Some of the addresses behind a Service.",
  Event: "Something that happened to an object. It expires.",
  Eviction: "Asks to delete a pod, if its disruption budgets allow it.",
  HorizontalPodAutoscaler: "Sets a workload's replicas from its metrics.",
  Ingress: "Routes HTTP from outside the cluster to Services, by host and path.",
  IngressClass: "Names a controller that serves Ingresses.",
  IPAddress: "Records that an address is taken, and by what.",
  Job: "Runs pods until enough of them have succeeded.",
  Lease: "A claim that lapses unless it is renewed: a node's heartbeat, or a leader's lock.",
  LimitRange: "Defaults and bounds for the resources of each pod, container or claim in a namespace.",
  LocalSubjectAccessReview: "Asks whether a user may do something in one namespace.",
  Namespace: "A scope for names, permissions and quotas. Deleting it deletes what it holds.",
  NetworkPolicy: "Says which connections some pods may make and accept.",
  Node: "A machine that runs pods.",
  PersistentVolume: "A piece of storage that outlives pods.",
  PersistentVolumeClaim: "Asks for a PersistentVolume, and lets pods mount it.",
  Pod: "Containers that run together on one node and share an address.",
  PodDisruptionBudget: "Limits how many of some pods may be evicted at a time.",
  PodTemplate: "A stored pattern for pods.",
  PriorityClass: "Gives a name to a pod priority.",
  ReplicaSet: "Keeps a number of identical pods running. A Deployment usually owns it.",
  ReplicationController: "Keeps a number of identical pods running, in the form that came before ReplicaSet.",
  ResourceClaim: "Asks for devices on behalf of pods.",
  ResourceClaimTemplate: "The pattern from which each pod gets a ResourceClaim of its own.",
  ResourceQuota: "Caps what a namespace may use in total.",
  ResourceSlice: "Lists devices that a driver offers.",
  Role: "A set of permissions in one namespace.",
  RoleBinding: "Grants a Role or a ClusterRole in one namespace.",
  RuntimeClass: "Gives a name to a way of running containers.",
  Scale: "A workload's replicas, in a form that is the same for every kind.",
  Secret: "Passwords, keys and other confidential bytes for pods, by key.",
  SelfSubjectAccessReview: "Asks whether the caller may do something.",
  SelfSubjectReview: "Asks who the caller is.",
  SelfSubjectRulesReview: "Asks what the caller may do in a namespace.",
  Service: "One stable name and address for a changing set of pods.",
  ServiceAccount: "The identity that a pod has towards the API.",
  ServiceCIDR: "A range from which Services get their addresses.",
  StatefulSet: "Runs numbered pods, each of which keeps its name and its volumes.",
  Status: "The outcome of a request that returns no object.",
  StorageClass: "A sort of storage, and who provisions it.",
  SubjectAccessReview: "Asks whether a user may do something.",
  TokenRequest: "Asks for a ServiceAccount token that expires.",
  TokenReview: "Asks whose a token is.",
  VolumeAttachment: "Records that a volume is to be attached to a node.",
  VolumeAttributesClass: "Settings of a volume that can change after it is made.",

  IntOrString: "An integer, or a string such as a port's name or a percentage.",
  MicroTime: "An RFC 3339 time, in microseconds.",
  Quantity: "An amount with an optional suffix: 250m, 1.5, 64Mi or 2G.",
  Time: "An RFC 3339 time, in whole seconds.",
};

export function describeType(type: string): string | undefined {
  return getOwn(TYPES, type);
}

export function describeField(type: string, field: string): string | undefined {
  return getOwn(getOwn(FIELDS, type), field) ?? (describeType(type) && getOwn(FIELDS_OF_ANY_KIND, field));
}
