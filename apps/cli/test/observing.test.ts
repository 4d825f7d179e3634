// One cluster that logs all it can, with secrets planted in every place that takes one.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadKubeconfig } from "@reddwarf/client";
import {
  findProgram,
  freePort,
  LocalRedis,
  rawRequest,
  run,
  scratchDirectory,
  until,
} from "@reddwarf/testing";
import { aHost, reddwarf } from "./fixture";

const PLANTED = "pl4nted";
const base64 = (text) => Buffer.from(text).toString("base64");
const CORE = "/api/v1/namespaces/default";
const ADMISSION = "/apis/admissionregistration.k8s.io/v1";
const directory = scratchDirectory();
const [auditPath, policyPath, tokensPath] = ["audit.log", "policy.yaml", "tokens"].map((name) =>
  join(directory, name),
);
const ANN = { cert: undefined, key: undefined, token: `${PLANTED}-token-of-ann` };
let host, redis, program, config, healthPort;

const POLICY = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitManagedFields: true
rules:
  - { level: None, resources: [{ group: coordination.k8s.io }] }
  - { level: RequestResponse, users: [ann] }
  - { level: RequestResponse, omitStages: [RequestReceived] }
`;

beforeAll(async () => {
  writeFileSync(policyPath, POLICY);
  writeFileSync(tokensPath, `${ANN.token},ann,1,staff\n`);
  const [redisPort, password] = [await freePort(), `${PLANTED}-redis`];
  redis = await LocalRedis.start([
    "--port",
    String(redisPort),
    "--bind",
    "127.0.0.1",
    "--requirepass",
    password,
  ]);
  [host, healthPort] = [await aHost(), await freePort()];
  program = await host.up(
    ...["--runtime", "process", "--log-level", "debug", "--health-port", String(healthPort)],
    ...["--audit-log-path", auditPath, "--audit-policy-file", policyPath, "--token-auth-file", tokensPath],
    ...["--redis-url", `redis://:${password}@127.0.0.1:${redisPort}`],
  );
  config = await loadKubeconfig(join(host.dataDir, "kubeconfig"));
});
afterAll(async () => {
  await host.remove();
  await redis.stop();
  rmSync(directory, { recursive: true });
});

const request = (method, path, options = {}) =>
  rawRequest({ ...config, ...options.as }, method, path, options);
async function create(path, body) {
  const answer = await request("POST", path, { body });
  expect(answer).toMatchObject({ code: 201 });
  return answer;
}
const status = (...flags) => run(reddwarf("status", "--data-dir", host.dataDir, ...flags));
const scrape = async () => (await fetch(`http://127.0.0.1:${healthPort}/metrics`)).text();
const events = () =>
  readFileSync(auditPath, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
const lastEvent = (matches) =>
  until(() => events().findLast((each) => each.stage === "ResponseComplete" && matches(each)) ?? null);
const eventOf = ({ headers }) => lastEvent(({ auditID }) => auditID === headers["audit-id"]);
const stagesOf = ({ auditID }) => events().flatMap((each) => (each.auditID === auditID ? each.stage : []));
const aPod = (name, container, spec) => ({
  metadata: { name },
  spec: {
    terminationGracePeriodSeconds: 0,
    containers: [{ name: "a", image: "reddwarf.io/host", ...container }],
    ...spec,
  },
});

test("status shows a healthy cluster on one screen", async () => {
  const { stdout } = await until(async () => {
    const result = await status();
    expect(result).toMatchObject({ code: 0 });
    return result;
  });
  expect(stdout).toMatch(/Store +Redis .* at 127\.0\.0\.1:\d+, revision \d+/);
  expect(stdout).toMatch(/Nodes +1 ready; brands: .*lx on 1/);
  expect(stdout.split("\n").length).toBeLessThan(24);
});

test("status says which rights it lacks", async () => {
  const { code, stdout } = await status("--kubeconfig", join(host.dataDir, "scheduler.kubeconfig"));
  expect(stdout).toMatch(/Not seen +the store and certificates: User "system:reddwarf-scheduler" cannot get/);
  expect(stdout).toMatch(/Nodes +1 ready/);
  expect(code).toBe(2);
});

test("an audit event has the request, its answer, and who impersonated whom", async () => {
  const headers = { "impersonate-user": "bob", "impersonate-group": "system:masters", "audit-id": "my-id" };
  const body = { metadata: { generateName: "map-" }, data: { colour: "red" } };
  const answer = await request("POST", `${CORE}/configmaps`, { body, headers });
  const event = await eventOf(answer);
  expect(event).toMatchObject({
    apiVersion: "audit.k8s.io/v1",
    auditID: "my-id",
    verb: "create",
    user: { groups: expect.arrayContaining(["system:masters"]) },
    impersonatedUser: { username: "bob" },
    sourceIPs: ["127.0.0.1"],
    objectRef: {
      resource: "configmaps",
      namespace: "default",
      name: answer.body.metadata.name,
      apiVersion: "v1",
    },
    responseStatus: { code: 201 },
    requestObject: body,
    responseObject: { metadata: { uid: answer.body.metadata.uid } },
  });
  expect(event.responseObject.metadata.managedFields).toBeUndefined();
  expect(events().filter(({ objectRef }) => objectRef?.resource === "leases")).toEqual([]);
});

test("refusals and watches are audited", async () => {
  const denied = await eventOf(await request("GET", `${CORE}/pods`, { as: ANN }));
  expect(denied).toMatchObject({
    user: { username: "ann" },
    annotations: { "authorization.k8s.io/decision": "forbid" },
  });
  expect(stagesOf(denied)).toEqual(["RequestReceived", "ResponseComplete"]);
  const unknown = await request("GET", `${CORE}/pods`, { as: { ...ANN, token: `${PLANTED}-wrong` } });
  expect(await eventOf(unknown)).toMatchObject({ verb: "list", responseStatus: { code: 401 } });
  const watched = await eventOf(await request("GET", `${CORE}/pods?watch&timeoutSeconds=1`));
  expect(stagesOf(watched)).toEqual(["ResponseStarted", "ResponseComplete"]);
  expect(events()).toContainEqual(
    expect.objectContaining({ verb: "watch", requestURI: expect.stringMatching(/^\/api\/v1\/nodes/) }),
  );
});

test("what policies and Pod Security find goes into the event", async () => {
  const resourceRules = [
    { apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["secrets", "configmaps"] },
  ];
  await create(`${ADMISSION}/validatingadmissionpolicies`, {
    metadata: { name: "nosy" },
    spec: {
      matchConstraints: { resourceRules },
      validations: [
        { expression: "!('pin' in object.data)", messageExpression: "'no ' + string(object.data.pin)" },
      ],
      auditAnnotations: [
        { key: "pin", valueExpression: "'pin' in object.data ? string(object.data.pin) : ''" },
      ],
    },
  });
  await create(`${ADMISSION}/validatingadmissionpolicybindings`, {
    metadata: { name: "nosy" },
    spec: { policyName: "nosy", validationActions: ["Audit"] },
  });
  const { annotations } = await eventOf(
    await create(`${CORE}/configmaps`, { metadata: { name: "a" }, data: { pin: "7" } }),
  );
  expect(annotations["nosy/pin"]).toBe("7");
  expect(JSON.parse(annotations["validation.policy.admission.k8s.io/validation_failure"])).toEqual([
    { message: "no 7", policy: "nosy", binding: "nosy", validationActions: ["Audit"] },
  ]);

  await host.kubectl("label", "namespace", "default", "pod-security.kubernetes.io/audit=restricted");
  const template = await create(`${CORE}/podtemplates`, { metadata: { name: "a" }, template: aPod("a") });
  expect((await eventOf(template)).annotations["pod-security.kubernetes.io/audit-violations"]).toMatch(
    /restricted/,
  );
});

test("pods that use Secrets, and fail, show in the metrics, the audit log and status", async () => {
  const registry = `127.0.0.1:${await freePort()}`;
  const logins = JSON.stringify({ auths: { [registry]: { username: "me", password: PLANTED } } });
  await create(`${CORE}/secrets`, {
    metadata: { name: "db" },
    stringData: { pin: PLANTED, nul: `${PLANTED}\0` },
  });
  await create(`${CORE}/secrets`, {
    metadata: { name: "login" },
    type: "kubernetes.io/dockerconfigjson",
    stringData: { ".dockerconfigjson": logins },
  });
  const env = (key) => [{ name: "PIN", valueFrom: { secretKeyRef: { name: "db", key } } }];
  const readinessProbe = { exec: { command: ["false"] } };
  await create(
    `${CORE}/pods`,
    aPod("sleeps", { command: ["sleep", "600"], env: env("pin"), readinessProbe }),
  );
  await create(`${CORE}/pods`, aPod("ends", { command: ["true"], env: env("pin") }));
  await create(`${CORE}/pods`, aPod("nul", { command: ["true"], env: env("nul") }));
  await create(`${CORE}/pods`, aPod("expands", { command: ["/missing", "$(PIN)"], env: env("pin") }));
  await create(
    `${CORE}/pods`,
    aPod("pulls", { image: `${registry}/app` }, { imagePullSecrets: [{ name: "login" }] }),
  );
  await host.kubectl("create", "deployment", "web", `--image=${registry}/app`);

  await until(async () => {
    const text = await scrape();
    expect(text).toMatch(/^reddwarf_agent_probe_failures_total{probe="readiness"} [1-9]/m);
    expect(text).toMatch(/^reddwarf_agent_container_restarts_total [1-9]/m);
    expect(text).toMatch(/^reddwarf_agent_image_pull_duration_seconds_count{result="failed"} [1-9]/m);
  });
  expect(await host.kubectl("exec", "sleeps", "--", "printenv", "PIN")).toBe(`${PLANTED}\n`);
  const session = await lastEvent(({ objectRef }) => objectRef?.subresource === "exec");
  expect(session).toMatchObject({
    requestURI: expect.stringContaining("command=printenv"),
    responseStatus: { code: 101 },
  });

  const { code, stdout } = await status("-o", "json");
  expect(JSON.parse(stdout)).toMatchObject({
    health: "Unhealthy",
    problems: ["the Deployment default/web has 0 of 1 pods available"],
    pods: { NotReady: expect.any(Number) },
    warnings: expect.arrayContaining([
      expect.objectContaining({ object: expect.stringMatching(/^Pod default/) }),
    ]),
  });
  expect(code).toBe(1);
});

test("every daemon has its metrics", async () => {
  const text = await scrape();
  for (const sample of [
    'reddwarf_apiserver_responses_total{verb="create",resource="deployments.apps",code="201"} 1',
    "reddwarf_apiserver_store_up 1",
    'reddwarf_leader{lease="reddwarf-controller"} 1',
    'reddwarf_leader{lease="kube-scheduler"} 1',
    'reddwarf_workqueue_depth{controller="deployment"} ',
    ...["ca", "apiserver", "controller", "scheduler", "agent-client"].map(
      (name) => `_expiry_timestamp_seconds{certificate="${name}"} `,
    ),
    ...["controller", "scheduler", "agent"].map((daemon) => `reddwarf_${daemon}_watch_connections 1`),
  ])
    expect(text).toContain(sample);
  expect(text).toMatch(/^reddwarf_apiserver_store_commit_duration_seconds_count [1-9]/m);
});

(findProgram("promtool") ? test : test.skip)("promtool, where it is installed, accepts them", async () => {
  const checked = await run([findProgram("promtool"), "check", "metrics"], { stdin: await scrape() });
  expect(checked).toMatchObject({ code: 0, stderr: "" });
});

test("no log holds a secret, and status tells of a store and a server that are down", async () => {
  const secret = { kind: "Secret", apiVersion: "v1", metadata: { name: "b" }, stringData: { pin: PLANTED } };
  const manifest = join(directory, "secret.json");
  writeFileSync(manifest, JSON.stringify(secret));
  await host.kubectl("apply", "-f", manifest);
  await host.kubectl(
    "patch",
    "secret",
    "b",
    "--type=json",
    "-p",
    `[{"op":"add","path":"/data/c","value":"${base64(PLANTED)}"}]`,
  );
  await host.kubectl("get", "secrets", "-A", "-o", "yaml");
  await request("POST", `${CORE}/secrets`, { body: `{"data": ${PLANTED}}` });
  await request("POST", `${CORE}/secrets`, { body: { ...secret, data: { pin: `${PLANTED}!` } } });
  await request("POST", `${CORE}/configmaps`, { body: secret });
  await request("GET", `/version?access_token=${PLANTED}`);
  const accountToken = (await host.kubectl("create", "token", "default")).trim();
  await create("/apis/authentication.k8s.io/v1/tokenreviews", { spec: { token: ANN.token } });
  await request("GET", "/api", { as: { ...ANN, token: accountToken } });

  await redis.kill();
  await program.printed(/lost the store/);
  expect(await request("GET", `${CORE}/pods`)).toMatchObject({ code: 503 });
  expect(await scrape()).toContain("reddwarf_apiserver_store_up 0");
  const withoutStore = await status();
  expect(withoutStore).toMatchObject({ code: 1, stdout: expect.stringContaining("can't use Redis") });
  await redis.restart();
  await program.printed(/the store is back/);

  const { stdout, stderr } = await program.stop();
  expect(await status()).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/cannot reach https.*reddwarf up/s),
  });
  const adminToken = readFileSync(join(host.dataDir, "admin.token"), "utf8").trim();
  const secrets = [
    PLANTED,
    base64(PLANTED).slice(0, 8),
    base64(`me:${PLANTED}`),
    accountToken,
    adminToken,
    "PRIVATE KEY",
  ];
  const lines = [stdout, stderr, withoutStore.stdout, readFileSync(auditPath, "utf8")].join("\n").split("\n");
  expect(stderr).toContain('"level":"debug"');
  expect(lines.filter((line) => secrets.some((each) => line.includes(each)))).toEqual([]);
});
