import { resourcePath } from "@reddwarf/client";
import { apiVersionOf, Namespaces, Pods } from "@reddwarf/core";
import { TestCluster } from "@reddwarf/testing";

/** One cluster for the file, and a fresh namespace for each test. */
export function useCluster(options?) {
  const api = {
    cluster: undefined,
    namespace: "",
    /** Resolves with the answer, whatever its code. */
    post(resource, name, { metadata, ...content }, { query, as } = {}) {
      const body = {
        apiVersion: apiVersionOf(resource),
        kind: resource.kind,
        metadata: { name, ...metadata },
        ...content,
      };
      return api.cluster.request("POST", resourcePath(resource, { namespace: api.namespace }, query), {
        body,
        as,
      });
    },
    async create(...request) {
      const { code, body } = await api.post(...request);
      if (code !== 201) throw new Error(`${code} ${body.message}`);
      return body;
    },
    patch(resource, name, body, subresource) {
      const path = resourcePath(resource, { namespace: api.namespace, name, subresource });
      return api.cluster.request("PATCH", path, {
        body,
        headers: { "content-type": "application/strategic-merge-patch+json" },
      });
    },
    delete: (resource, name) => api.cluster.client.delete(resource, { namespace: api.namespace, name }),
    createPod: (name, fields) => api.create(Pods, name, aPod(fields)),
    label: (labels) => api.patch(Namespaces, api.namespace, { metadata: { labels } }),
  };
  beforeAll(async () => {
    api.cluster = await TestCluster.start(options);
  });
  beforeEach(async () => {
    api.namespace = await api.cluster.createNamespace();
  });
  afterAll(() => api.cluster.stop());
  return api;
}

export function aPod({ metadata, container, ...spec } = {}) {
  return { metadata, spec: { containers: [{ name: "main", image: "app:1", ...container }], ...spec } };
}

export const asking = (requests, limits) => ({ container: { resources: { requests, limits } } });

export const aClaim = (storage, spec) => ({
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } }, ...spec },
});
