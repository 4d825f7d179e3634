// What only our own server can show. compare/webhooks.test.ts and policies.test.ts put the rest to Kubernetes too.
import { resourcePath } from "@reddwarf/client";
import {
  BindingBatches,
  ConfigMaps,
  MutatingWebhookConfigurations as Mutating,
  Pods,
  ResourceQuotas,
  Secrets,
  Services,
  ValidatingAdmissionPolicies as Policies,
  ValidatingAdmissionPolicyBindings as PolicyBindings,
  ValidatingWebhookConfigurations as Validating,
} from "@reddwarf/core";
import { until } from "@reddwarf/testing";
import { aPod, useCluster } from "../admission/fixture";
import { adding, denying, rule, useWebhookServer } from "./webhook-server";

const CALLS_MAX = 12;
const api = useCluster({ flags: ["--max-requests-inflight", String(4 * CALLS_MAX)] });
const server = useWebhookServer(["127.0.0.1", "hook.default.svc"]);
const { webhook } = server;

const clusterWide = async (resource, content) => {
  const body = { metadata: { name: "test" }, ...content };
  const answer = await api.cluster.request("POST", resourcePath(resource, {}), { body });
  expect(answer.body.message).toBeUndefined();
};
const install = (resource, ...webhooks) => clusterWide(resource, { webhooks });
const never = () => new Promise(() => undefined);
const recording = (seen, decision?) => (request) => (seen.push(request), decision);

afterEach(async () => {
  for (const resource of [Mutating, Validating, Policies, PolicyBindings])
    expect((await api.cluster.request("DELETE", resourcePath(resource, {}))).code).toBe(200);
});

describe("webhooks", () => {
  test("are asked once for a write, a dry run and a refusal", async () => {
    const seen = [];
    await install(Mutating, webhook(recording(seen, adding("/data", { a: "b" }))));
    await install(
      Validating,
      webhook(
        (request) => (seen.push(request), request.name === "bad" && denying({ code: 403, message: "no" })),
      ),
    );
    expect((await api.create(ConfigMaps, "good", {})).data).toEqual({ a: "b" });
    await api.create(ConfigMaps, "dry", {}, { query: { dryRun: "All" } });
    expect((await api.post(ConfigMaps, "bad", {})).body).toMatchObject({
      code: 403,
      message: expect.stringMatching(/^admission webhook ".*" denied the request: no$/),
    });
    expect(seen.map(({ name, dryRun }) => `${name} ${dryRun}`).join()).toBe(
      "good false,good false,dry true,dry true,bad false,bad false",
    );
  });

  test("a sidecar gets its defaults and its token", async () => {
    const sidecar = adding("/spec/containers/-", { name: "side", image: "side:1" });
    await install(
      Mutating,
      webhook(() => sidecar, { rules: [rule("pods")] }),
    );
    const { spec } = await api.createPod("a");
    expect(spec.containers[1]).toMatchObject({
      imagePullPolicy: "IfNotPresent",
      volumeMounts: [{ name: spec.volumes[0].name }],
    });
  });

  test("one can name a new object", async () => {
    await install(
      Mutating,
      webhook(({ object }) => adding("/metadata/name", `x-${object.metadata.name ?? "none"}`)),
    );
    expect((await api.create(ConfigMaps, "a", {})).metadata.name).toBe("x-a");
    expect(
      (await api.create(ConfigMaps, undefined, { metadata: { generateName: "a-" } })).metadata.name,
    ).toBe("x-none");
    expect((await api.post(ConfigMaps, "a", {})).code).toBe(409);
  });

  test("validating ones are asked at the same time", async () => {
    const seen = [];
    const meeting = async (request) => void (seen.push(request), await until(() => seen.length === 2));
    await install(Validating, webhook(meeting), webhook(meeting));
    expect((await api.post(ConfigMaps, "a", {})).code).toBe(201);
  });

  test("one that hangs ends at its time-out, and holds up no other write, even of the same object", async () => {
    const seen = [];
    await api.create(ConfigMaps, "a", {});
    const hanging = webhook(recording(seen, never()), {
      timeoutSeconds: 2,
      objectSelector: { matchLabels: { slow: "yes" } },
    });
    await install(Validating, hanging);
    const slow = api.patch(ConfigMaps, "a", { metadata: { labels: { slow: "yes" } } });
    await until(() => seen.length);
    expect((await Promise.race([slow, api.patch(ConfigMaps, "a", { data: { a: "b" } })])).code).toBe(200);
    expect((await slow).body).toMatchObject({
      code: 500,
      message: expect.stringContaining("no answer within 2s"),
    });
  });

  test("one that hangs is given only so many calls", async () => {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    await install(
      Validating,
      webhook(() => released, { timeoutSeconds: 30 }),
    );
    const writes = Array.from({ length: CALLS_MAX + 1 }, (_, index) => api.post(ConfigMaps, `a${index}`, {}));
    expect((await Promise.race(writes)).code).toBe(429);
    expect((await api.post(Secrets, "a", {})).code).toBe(201);
    // Another configuration doesn't reset the count.
    await install(Mutating, webhook(never, { rules: [rule("pods")] }));
    expect((await api.post(ConfigMaps, "b", {})).code).toBe(429);
    release();
    expect((await Promise.all(writes)).filter(({ code }) => code === 201)).toHaveLength(CALLS_MAX);
  });

  test.each([Mutating, Validating])(
    "a $kind may write the same object, and others under the same quota",
    async (resource) => {
      await api.create(ResourceQuotas, "q", { spec: { hard: { configmaps: "2" } } });
      await api.create(ConfigMaps, "a", {});
      const callBack = async ({ object: { data } }) => {
        if (!data?.outer || data.inner) return;
        await api.patch(ConfigMaps, "a", { data: { inner: "1" } });
        await api.create(ConfigMaps, "b", {});
      };
      await install(resource, webhook(callBack));
      expect((await api.patch(ConfigMaps, "a", { data: { outer: "1" } })).body.data).toEqual({
        inner: "1",
        outer: "1",
      });
      expect((await api.post(ConfigMaps, "c", {})).body.message).toContain("exceeded quota");
    },
  );

  test("concurrent writes through a webhook lose no update and overshoot no quota", async () => {
    await api.create(ResourceQuotas, "q", { spec: { hard: { configmaps: "4" } } });
    await api.create(ConfigMaps, "a", {});
    await install(
      Validating,
      webhook(() => ({})),
    );
    const keys = [..."bcdefghi"];
    await Promise.all(keys.map((key) => api.patch(ConfigMaps, "a", { data: { [key]: "1" } })));
    expect(Object.keys((await api.patch(ConfigMaps, "a", {})).body.data).sort()).toEqual(keys);
    const answers = await Promise.all(keys.map((key) => api.post(ConfigMaps, key, {})));
    expect(answers.filter(({ code }) => code === 201)).toHaveLength(3);
  });

  test("each binding of a batch is judged as a pods/binding", async () => {
    const pods = [await api.createPod("a"), await api.createPod("b")];
    await install(
      Mutating,
      webhook(({ name }) => (name === "a" ? adding("/target/name", "other") : denying()), {
        rules: [rule("pods/binding")],
      }),
    );
    const bindings = pods.map(({ metadata: { namespace, name } }) => ({ namespace, name, nodeName: "node" }));
    const { body } = await api.cluster.request("POST", resourcePath(BindingBatches, {}), {
      body: { bindings },
    });
    expect(body.failures).toMatchObject([null, { code: 400 }]);
    expect((await api.cluster.client.get(Pods, pods[0].metadata)).spec.nodeName).toBe("other");
  });

  test("a session is judged, and never as a dry run", async () => {
    const seen = [];
    await api.create(Pods, "a", aPod());
    await install(
      Validating,
      webhook(recording(seen, denying({ code: 403 })), { rules: [rule("pods/exec")] }),
    );
    const path = `${resourcePath(Pods, { namespace: api.namespace, name: "a" })}/exec?command=ls&stdout=1&dryRun=All`;
    expect((await api.cluster.request("GET", path)).code).toBe(403);
    expect(seen).toMatchObject([
      { operation: "CONNECT", dryRun: false, object: { command: ["ls"], stdout: true } },
    ]);
  });

  test("a Service is called under its own name, on a connection that is kept", async () => {
    const sockets = new Set();
    const hook = webhook((_request, { socket }) => void sockets.add(socket));
    const service = {
      namespace: "default",
      name: "hook",
      port: server.tls.port,
      path: new URL(hook.clientConfig.url).pathname,
    };
    await install(Validating, { ...hook, clientConfig: { service, caBundle: server.tls.caBundle } });
    expect((await api.post(ConfigMaps, "a", {})).body.message).toContain(
      'service "hook" in "default" not found',
    );
    const spec = { type: "ExternalName", externalName: "localhost" };
    await api.cluster.client.create(Services, { metadata: { namespace: "default", name: "hook" }, spec });
    for (const name of "abc") await api.create(ConfigMaps, name, {});
    expect([...sockets].map(({ servername }) => servername)).toEqual(["hook.default.svc"]);
  });

  test.each([
    ["is too long", () => webhook(() => Buffer.alloc(9 * 2 ** 20, " "))],
    ["response.uid", () => webhook(() => ({ uid: "other" }))],
    [
      "certificate",
      () => webhook(() => ({}), { clientConfig: { url: `https://127.0.0.1:${server.tls.port}` } }),
    ],
  ])("a call fails with %j, unless that is to be ignored", async (cause, make) => {
    const hook = make();
    await install(Mutating, hook, {
      ...hook,
      name: "b.example.com",
      rules: [rule("secrets")],
      failurePolicy: "Ignore",
    });
    expect((await api.post(ConfigMaps, "a", {})).body).toMatchObject({
      code: 500,
      message: expect.stringContaining(cause),
    });
    expect((await api.post(Secrets, "a", {})).code).toBe(201);
    expect((await api.cluster.request("GET", "/metrics")).body).toContain(
      'webhook_duration_seconds_count{webhook="b.example.com",result="failed"}',
    );
  });

  test("one that refuses everything can still be removed", async () => {
    await install(
      Validating,
      webhook(() => denying(), { rules: [rule("*/*")] }),
    );
    expect((await api.post(Secrets, "a", {})).code).toBe(400);
    await api.cluster.client.delete(Validating, { name: "test" });
    expect((await api.post(Secrets, "a", {})).code).toBe(201);
  });
});

describe("policies", () => {
  async function enforce(spec, binding = {}) {
    await clusterWide(Policies, {
      spec: { matchConstraints: { resourceRules: [rule("configmaps")] }, ...spec },
    });
    await clusterWide(PolicyBindings, {
      spec: { policyName: "test", validationActions: ["Deny"], ...binding },
    });
  }

  test("one refuses by its parameters, as they are at the moment", async () => {
    await enforce(
      {
        paramKind: { apiVersion: "v1", kind: "Secret" },
        variables: [{ name: "most", expression: "int(params.metadata.labels.most)" }],
        validations: [
          {
            expression: "size(object.data) <= variables.most",
            messageExpression: "'over ' + string(variables.most)",
          },
        ],
      },
      { paramRef: { name: "limit", parameterNotFoundAction: "Deny" } },
    );
    const offer = async () => (await api.post(ConfigMaps, "a", { data: { a: "", b: "" } })).body;
    expect((await offer()).message).toContain("no params found");
    await api.create(Secrets, "limit", { metadata: { labels: { most: "1" } } });
    expect(await offer()).toMatchObject({
      code: 422,
      message: expect.stringMatching(/denied request: over 1$/),
    });
    await api.patch(Secrets, "limit", { metadata: { labels: { most: "2" } } });
    expect((await offer()).kind).toBe("ConfigMap");
  });

  test("the authorizer answers for the caller, and for a service account", async () => {
    const asked = "authorizer.requestResource.check('delete').allowed()";
    const ofAccount = "authorizer.serviceAccount('a', 'b').group('').resource('pods').check('get').allowed()";
    await enforce(
      { validations: [{ expression: asked }, { expression: ofAccount, message: "account" }] },
      { validationActions: ["Warn"] },
    );
    const { code, headers } = await api.post(ConfigMaps, "a", {});
    expect([code, headers.warning]).toEqual([
      201,
      expect.stringMatching(/^299 - "Validation failed [^"]*: account"$/),
    ]);
  });

  test("one that would run for hours is stopped", async () => {
    await enforce({
      validations: [{ expression: "object.data.all(a, object.data.all(b, object.data.all(c, a != '')))" }],
    });
    const data = Object.fromEntries(Array.from({ length: 5000 }, (_, index) => [`k${index}`, ""]));
    expect((await api.post(ConfigMaps, "a", { data })).body.message).toContain("operation cancelled");
  });
});
