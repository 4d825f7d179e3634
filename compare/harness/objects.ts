// Small valid objects for the cases, and where they are.
import { collectionOf, pathOf } from "./steps";

export const TABLE = "application/json;as=Table;g=meta.k8s.io;v=v1";
export const NAMESPACES = "/api/v1/namespaces";

export const CONTAINER = { name: "web", image: "web:1" };
export const LABELS = { case: "$name" };
/** No scheduler touches its pods. */
export const POD_SPEC = { containers: [CONTAINER], schedulerName: "nobody" };
export const TEMPLATE = { metadata: { labels: LABELS }, spec: POD_SPEC };
export const WORKLOAD = { selector: { matchLabels: LABELS }, template: TEMPLATE };

export const map = (metadata = {}, rest = {}) => ({
  kind: "ConfigMap",
  metadata: { labels: LABELS, ...metadata },
  data: { a: "1" },
  ...rest,
});
export const pod = (spec = {}, metadata = {}) => ({
  kind: "Pod",
  metadata: { labels: LABELS, ...metadata },
  spec: { ...POD_SPEC, ...spec },
});
/** Has a pod's lists and maps, and no controller. */
export const template = (spec = {}) => ({
  kind: "PodTemplate",
  template: { spec: { ...POD_SPEC, ...spec } },
});
export const deployment = (spec = {}) => ({
  kind: "Deployment",
  spec: { paused: true, ...WORKLOAD, ...spec },
});
export const service = (spec = {}) => ({ kind: "Service", spec: { ports: [{ port: 80 }], ...spec } });
export const namespace = (labels = {}) => ({ kind: "Namespace", metadata: { labels } });

export const [MAPS, MAP] = [collectionOf(map()), pathOf(map())];
export const [PODS, POD] = [collectionOf(pod()), pathOf(pod())];
export const POD_TEMPLATE = pathOf(template());
export const DEPLOYMENT = pathOf(deployment());
export const SERVICE = pathOf(service());
/** The ConfigMaps of this case alone. */
export const OWN_MAPS = `${MAPS}?labelSelector=case%3D$name`;
