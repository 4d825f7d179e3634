import { BRAND_ANNOTATION, BRANDS_LABEL } from "@reddwarf/core";

export function aPod({
  name = "pod",
  namespace = "default",
  labels,
  deletionTimestamp,
  status = {},
  brand,
  requests,
  ports,
  ...spec
} = {}) {
  return {
    metadata: {
      name,
      namespace,
      labels,
      deletionTimestamp,
      uid: `uid-${name}`,
      annotations: brand && { [BRAND_ANNOTATION]: brand },
    },
    spec: {
      schedulerName: "default-scheduler",
      containers: [
        { name: "main", image: "reddwarf.io/host", command: ["sleep", "1d"], resources: { requests }, ports },
      ],
      ...spec,
    },
    status,
  };
}

export function aNode({ name = "node", brands, labels, room, images, ...spec } = {}) {
  const allocatable = { cpu: "4", memory: "8Gi", pods: "110", ...room };
  return {
    metadata: { name, labels: { ...labels, ...(brands && { [BRANDS_LABEL]: brands }) } },
    spec,
    status: { capacity: allocatable, allocatable, images, conditions: [{ type: "Ready", status: "True" }] },
  };
}
