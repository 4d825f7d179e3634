import { readFileSync } from "node:fs";
import { join } from "node:path";
import { resourcePath } from "@reddwarf/client";
import {
  BATCH_SIZE_MAX,
  BATCH_TYPE,
  ConfigMaps,
  Pods,
  ResourceQuotas,
  ServiceAccounts,
} from "@reddwarf/core";
import { scratchDirectory, until } from "@reddwarf/testing";
import { aPod, useCluster } from "../admission/fixture";

const auditLog = join(scratchDirectory(), "audit.log");
const api = useCluster({ flags: ["--audit-log-path", auditLog] });

const named = (name, content?) => ({ ...content, metadata: { namespace: api.namespace, name } });
const stored = async () =>
  (await api.cluster.client.list(ConfigMaps, { namespace: api.namespace })).items
    .map(({ metadata }) => metadata.name)
    .filter((name) => name !== "kube-root-ca.crt");
const post = (body, { query, headers } = {}) =>
  api.cluster.request("POST", resourcePath(ConfigMaps, { namespace: api.namespace }, query), {
    body,
    headers: { "content-type": BATCH_TYPE, ...headers },
  });

test("each item succeeds or fails on its own, and has its own line in the audit log", async () => {
  const elsewhere = { metadata: { name: "c", namespace: "kube-system" } };
  const { code, body } = await post([
    named("No!"),
    named("a", { data: { k: "v" } }),
    named("a"),
    elsewhere,
    7,
  ]);
  expect(code).toBe(200);
  expect(body).toMatchObject([
    { code: 422 },
    { data: { k: "v" } },
    { code: 409 },
    { code: 400 },
    { code: 400 },
  ]);
  expect(await stored()).toEqual(["a"]);
  await until(() => {
    const lines = readFileSync(auditLog, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const ours = lines.filter(
      ({ verb, objectRef }) =>
        verb === "create" &&
        objectRef?.resource === "configmaps" &&
        objectRef.namespace === api.namespace &&
        objectRef.name !== "kube-root-ca.crt",
    );
    expect(ours.map(({ responseStatus }) => responseStatus.code).sort()).toEqual([201, 400, 400, 409, 422]);
  });
});

test.each([
  ["no list", { metadata: {} }, {}, 400],
  [
    "too long",
    Array.from({ length: BATCH_SIZE_MAX + 1 }, () => ({ metadata: { generateName: "a-" } })),
    {},
    400,
  ],
  [
    "from one who may not create",
    [{ metadata: { name: "a" } }],
    { headers: { "impersonate-user": "eve" } },
    403,
  ],
  ["a dry run", [{ metadata: { name: "a" } }], { query: { dryRun: "All" } }, 200],
])("a batch that is %s stores nothing", async (_, body, options, code) => {
  expect((await post(body, options)).code).toBe(code);
  expect(await stored()).toEqual([]);
});

test("a batch can't overshoot a quota", async () => {
  await api.post(ServiceAccounts, "default", {});
  await api.create(ResourceQuotas, "few", { spec: { hard: { pods: "3" } } });
  const drafts = ["a", "b", "c", "d", "e"].map((name) => named(name, aPod()));
  const outcomes = await api.cluster.client.createMany(Pods, drafts);
  expect(outcomes.map((outcome) => outcome.reason?.code ?? 201).sort()).toEqual([201, 201, 201, 403, 403]);
});

test("the client sends one by one what is too large for a batch", async () => {
  const drafts = ["a", "b", "c", "d"].map((name) => named(name, { data: { text: name.repeat(900_000) } }));
  await api.cluster.client.createMany(ConfigMaps, drafts);
  const { items } = await api.cluster.client.list(ConfigMaps, { namespace: api.namespace });
  expect(items).toMatchObject(drafts);
});
