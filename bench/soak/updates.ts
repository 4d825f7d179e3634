import type { Client } from "@reddwarf/client";
import { ConfigMaps, Deployments, Events, Leases, Pods, Secrets } from "@reddwarf/core";
import { until } from "@reddwarf/testing";

const namespace = "default";
const OF_EACH_KIND = 20;
/** One update in so many scales the Deployment, and so makes every daemon start or stop pods. */
const SCALE_EVERY = 200;
const SCALED = { namespace, name: "scaled" };

const refOf = (n: number) => ({ namespace, name: `soak-${n % OF_EACH_KIND}` });
const textOf = (n: number) => String(n).padStart(200, "0");

/** Each pod mounts a ConfigMap and a Secret, so that their updates reach the agent. */
const podSpec = (name: string) => ({
  containers: [
    {
      name: "main",
      image: "soak",
      volumeMounts: ["map", "secret"].map((each) => ({ name: each, mountPath: `/${each}` })),
    },
  ],
  volumes: [
    { name: "map", configMap: { name } },
    { name: "secret", secret: { secretName: name } },
  ],
});

export async function createObjects(client: Client): Promise<void> {
  for (let n = 0; n < OF_EACH_KIND; n++) {
    const metadata = refOf(n);
    for (const kind of [ConfigMaps, Secrets, Leases]) await client.create(kind, { metadata });
    const pod = await until(() => client.create(Pods, { metadata, spec: podSpec(metadata.name) }));
    const involvedObject = { apiVersion: "v1", kind: "Pod", ...metadata, uid: pod.metadata.uid };
    await client.create(Events, { metadata, involvedObject, reason: "Soaking", type: "Normal" });
  }
  const labels = { app: SCALED.name };
  const template = { metadata: { labels }, spec: podSpec(refOf(0).name) };
  await client.create(Deployments, {
    metadata: SCALED,
    spec: { selector: { matchLabels: labels }, template },
  });
}

/** Makes update number `n`, which always changes its object. */
export function update(client: Client, n: number): Promise<unknown> {
  if (n % SCALE_EVERY === 0) {
    const spec = { replicas: 2 + ((n / SCALE_EVERY) % 2) * 8 };
    return client.patch(Deployments, SCALED, { spec }, { subresource: "scale" });
  }
  const status = { conditions: [{ type: "example.com/soaked", status: "True", message: textOf(n) }] };
  const updates = [
    (ref) => client.patch(ConfigMaps, ref, { data: { value: textOf(n) } }),
    (ref) => client.patch(Secrets, ref, { stringData: { value: textOf(n) } }),
    (ref) => client.patch(Leases, ref, { spec: { leaseTransitions: n } }),
    (ref) => client.patch(Pods, ref, { status }, { type: "strategic", subresource: "status" }),
    (ref) => client.patch(Events, ref, { count: n, message: textOf(n) }),
  ];
  return updates[n % updates.length](refOf(Math.floor(n / updates.length)));
}
