import { once } from "node:events";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { createKeyPair } from "@reddwarf/daemon";

export const base64 = (text: string) => Buffer.from(text).toString("base64");

/** An HTTPS server on loopback, with an authority of its own. */
export async function serveTls(hosts: string[], listener, options = {}) {
  const authority = await createKeyPair({ usage: "authority", commonName: "test", lifetimeDays: 1 });
  const identity = await createKeyPair(
    { usage: "server", commonName: "test", hosts, lifetimeDays: 1 },
    authority,
  );
  const server = createServer({ ...identity, ...options }, listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => server.close().closeAllConnections();
  return { server, stop, port: server.address().port, caBundle: base64(authority.cert) };
}

export const patching = (...operations) => ({
  patchType: "JSONPatch",
  patch: base64(JSON.stringify(operations)),
});
export const adding = (path, value) => patching({ op: "add", path, value });
export const denying = (status?) => ({ allowed: false, status });

/** Registers the hooks that start and stop it. */
export function useWebhookServer(hosts = ["127.0.0.1"]) {
  const handlers = new Map();
  const it = {
    tls: undefined,
    /**
     * A webhook for a configuration. `decide` gets the request and returns the parts of the response that differ
     * from a plain yes, or a Buffer that is the whole answer.
     */
    webhook(decide, more = {}) {
      const path = `/hook${handlers.size}`;
      handlers.set(path, decide);
      return {
        name: `${path.slice(1)}.example.com`,
        clientConfig: { url: `https://127.0.0.1:${it.tls.port}${path}`, caBundle: it.tls.caBundle },
        sideEffects: "None",
        admissionReviewVersions: ["v1"],
        rules: [rule("configmaps")],
        ...more,
      };
    },
  };
  beforeAll(async () => {
    it.tls = await serveTls(hosts, async (incoming, outgoing) => {
      const { kind, apiVersion, request } = await json(incoming);
      const decision = await handlers.get(incoming.url.split("?")[0])(request, incoming, apiVersion);
      if (Buffer.isBuffer(decision)) return outgoing.end(decision);
      const review = { kind, apiVersion, response: { uid: request.uid, allowed: true, ...decision } };
      outgoing.setHeader("content-type", "application/json");
      outgoing.end(JSON.stringify(review));
    });
  });
  afterAll(() => it.tls.stop());
  return it;
}

export const rule = (resources: string, more = {}) => ({
  operations: ["*"],
  apiGroups: ["*"],
  apiVersions: ["*"],
  resources: resources.split(" "),
  ...more,
});
