export const NOW_MS = Date.parse("2025-01-01T12:00:00Z");
export const secondsAgo = (seconds) => new Date(NOW_MS - seconds * 1000).toISOString().replace(".000", "");

export function metadataOf(name, more = {}) {
  return {
    name,
    namespace: "ns",
    uid: `uid-${name}`,
    resourceVersion: "1",
    creationTimestamp: secondsAgo(3600),
    ...more,
  };
}

export function templateOf(image, labels = { app: "web" }) {
  return { metadata: { labels }, spec: { containers: [{ name: "main", image }] } };
}

/** Running on a node, and ready for an hour, unless it says otherwise. */
export function aPod(
  name,
  { node = "a", phase = "Running", ready = true, readyFor = 3600, spec = {}, ...metadata } = {},
) {
  const conditions = [
    { type: "Ready", status: ready ? "True" : "False", lastTransitionTime: secondsAgo(readyFor) },
  ];
  return {
    metadata: metadataOf(name, { labels: { app: "web" }, ...metadata }),
    spec: { nodeName: node, containers: [], ...spec },
    status: { phase, conditions },
  };
}

export function aReplicaSet(spec = {}, metadata = {}, status = { replicas: 0 }) {
  return {
    metadata: metadataOf("web", { generation: 1, ...metadata }),
    spec: { replicas: 1, selector: { matchLabels: { app: "web" } }, template: templateOf("v1"), ...spec },
    status,
  };
}
