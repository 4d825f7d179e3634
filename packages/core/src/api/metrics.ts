import type { Resource } from "./resource";

const GROUP = { group: "metrics.k8s.io", version: "v1beta1" };

export const NodeMetrics: Resource = { ...GROUP, kind: "NodeMetrics", plural: "nodes", namespaced: false };
export const PodMetrics: Resource = { ...GROUP, kind: "PodMetrics", plural: "pods", namespaced: true };
