import {
  ConfigMaps,
  isInQuotaScope,
  kindChargedFor,
  PersistentVolumeClaims,
  Pods,
  quotaChargeOf,
  Services,
} from "../src";

const NOW_MS = Date.parse("2030-01-01T00:00:00Z");
const chargeOf = (resource, { metadata = {}, status = {}, ...spec }) =>
  quotaChargeOf(resource, { metadata, status, spec: { containers: [], ...spec } }, NOW_MS);
const container = (requests, limits) => ({ resources: { requests, limits } });
const deletedAt = (deletionTimestamp) => ({
  metadata: { deletionTimestamp, deletionGracePeriodSeconds: 30 },
});
const twoPorts = [{ nodePort: 30000 }, {}];

// prettier-ignore
test.each([
  ["containers add up, in their own units", Pods, { containers: [container({ memory: "500M" }), container({ memory: "1G" })] }, "memory", "1500M"],
  ["an init container runs alone", Pods, { containers: [container({ cpu: "1" })], initContainers: [container({ cpu: "2" })] }, "requests.cpu", "2"],
  ["the pod's own amount wins", Pods, { containers: [container({}, { cpu: "1" })], resources: { limits: { cpu: "3" } } }, "limits.cpu", "3"],
  ["overhead adds to a request", Pods, { overhead: { cpu: "100m" } }, "requests.cpu", "100m"],
  ["overhead makes no limit", Pods, { overhead: { cpu: "100m" } }, "limits.cpu", undefined],
  ["an extended resource", Pods, { containers: [container({ "a.io/gpu": "2" })] }, "requests.a.io/gpu", "2"],
  ["a finished pod is not among the pods", Pods, { status: { phase: "Failed" } }, "pods", undefined],
  ["a finished pod is still an object", Pods, { status: { phase: "Failed" } }, "count/pods", "1"],
  ["a pod that is shutting down", Pods, deletedAt("2029-12-31T23:59:31Z"), "pods", "1"],
  ["a pod that is overdue", Pods, deletedAt("2029-12-31T23:59:30Z"), "pods", undefined],
  ["each node port", Services, { type: "LoadBalancer", ports: twoPorts }, "services.nodeports", "2"],
  ["only the node ports asked for", Services, { type: "LoadBalancer", ports: twoPorts, allocateLoadBalancerNodePorts: false }, "services.nodeports", "1"],
  ["a load balancer", Services, { type: "LoadBalancer" }, "services.loadbalancers", "1"],
  ["a claim's larger size", PersistentVolumeClaims, { resources: { requests: { storage: "1Gi" } }, status: { allocatedResources: { storage: "2Gi" } } }, "requests.storage", "2Gi"],
  ["a claim of a class", PersistentVolumeClaims, { storageClassName: "fast" }, "fast.storageclass.storage.k8s.io/persistentvolumeclaims", "1"],
])("charge: %s", (_title, resource, fields, name, want) => {
  expect(kindChargedFor(name)).toBe(resource.plural);
  expect(chargeOf(resource, fields).amounts.get(name)?.toString()).toBe(want);
});

test.each(["count/events", "limits.a.io/gpu", "a.io/gpu"])("nothing is charged for %s", (name) => {
  expect(kindChargedFor(name)).toBeUndefined();
});

const selecting = (scopeName, operator, ...values) => ({
  scopeSelector: { matchExpressions: [{ scopeName, operator, values }] },
});
const high = { priorityClassName: "high" };
const avoiding = (term) => ({
  affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
});

// prettier-ignore
test.each([
  [{}, ConfigMaps, {}, true],
  [{ scopes: ["NotTerminating"] }, ConfigMaps, {}, false],
  [{ scopes: ["NotTerminating", "BestEffort"] }, Pods, { status: { qosClass: "BestEffort" } }, true],
  [{ scopes: ["NotTerminating", "BestEffort"] }, Pods, { status: { qosClass: "Burstable" } }, false],
  [{ scopes: ["Terminating"] }, Pods, { activeDeadlineSeconds: 1 }, true],
  [{ scopes: ["CrossNamespacePodAffinity"] }, Pods, avoiding({ namespaceSelector: {} }), true],
  [{ scopes: ["CrossNamespacePodAffinity"] }, Pods, avoiding({}), false],
  [selecting("PriorityClass", "In", "high"), Pods, high, true],
  [selecting("PriorityClass", "In", "low"), Pods, high, false],
  [selecting("PriorityClass", "NotIn", "high"), Pods, high, false],
  [selecting("PriorityClass", "NotIn", "high"), Pods, {}, true],
  [selecting("PriorityClass", "NotIn", "high"), PersistentVolumeClaims, {}, false],
  [selecting("PriorityClass", "Exists"), Pods, {}, false],
  [selecting("PriorityClass", "DoesNotExist"), Pods, {}, true],
  [selecting("VolumeAttributesClass", "In", "gold"), PersistentVolumeClaims, { status: { currentVolumeAttributesClassName: "gold" } }, true],
])("scope %j (%#)", (spec, resource, fields, want) => {
  expect(isInQuotaScope(spec, chargeOf(resource, fields))).toBe(want);
});
