import { PersistentVolumeClaims, PersistentVolumes, SELECTED_NODE_ANNOTATION } from "@reddwarf/core";
import { until } from "@reddwarf/testing";
import { shell } from "../test-node";

const accessModes = ["ReadWriteOnce"];
export const named = (name) => ({ namespace: "default", name });

/** A pod that has a claim at /data. */
export function using(claimName, script, { source = {}, mount = {}, ...more } = {}) {
  return {
    volumes: [{ name: "data", persistentVolumeClaim: { claimName, ...source } }],
    containers: [
      shell(`cd "$REDDWARF_MOUNTS/data"; ${script}`, {
        volumeMounts: [{ name: "data", mountPath: "/data", ...mount }],
      }),
    ],
    ...more,
  };
}

/** Claims on a TestNode, whose cluster has a controller. The test stands in for the scheduler. */
export function claimsOn(node) {
  const { client } = node;
  const it = {
    ask: (name, spec = {}) =>
      client.create(PersistentVolumeClaims, {
        metadata: { ...named(name), annotations: { [SELECTED_NODE_ANNOTATION]: node.name } },
        spec: { accessModes, resources: { requests: { storage: "8Mi" } }, ...spec },
      }),
    /** Resolves with its volume. */
    async bound(name, storage = "8Mi") {
      const { spec } = await until(async () => {
        const claim = await client.get(PersistentVolumeClaims, named(name));
        expect(claim.status).toMatchObject({ phase: "Bound", capacity: { storage } });
        return claim;
      });
      return client.get(PersistentVolumes, { name: spec.volumeName });
    },
    async provision(name, spec = {}) {
      await it.ask(name, spec);
      return it.bound(name);
    },
    async byHand(name, spec, metadata = {}) {
      const claimRef = named(name);
      await client.create(PersistentVolumes, {
        metadata: { name, ...metadata },
        spec: { accessModes, capacity: { storage: "8Mi" }, claimRef, ...spec },
      });
      return it.provision(name, { storageClassName: "", volumeMode: spec.volumeMode });
    },
    grow: (name, storage) =>
      client.patch(PersistentVolumeClaims, named(name), { spec: { resources: { requests: { storage } } } }),
    drop: (name) => client.delete(PersistentVolumeClaims, named(name)),
    change: ({ metadata }, spec) => client.patch(PersistentVolumes, metadata, { spec }),
    /** Without a phase, until it is gone. */
    becomes: ({ metadata }, phase?) =>
      until(async () => expect((await client.find(PersistentVolumes, metadata))?.status.phase).toBe(phase)),
  };
  return it;
}
