import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { built, run, scratchDirectory } from "@reddwarf/testing";
import { loadConfiguration } from "../src/config/load";
import { electionFor } from "../src/election";
import { profileOf } from "../src/profile";

const directory = scratchDirectory();
afterAll(() => rmSync(directory, { recursive: true }));

const HEAD = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n";
const file = join(directory, "scheduler.yaml");
function loadText(text) {
  writeFileSync(file, text);
  return loadConfiguration(file);
}
const load = (body) => loadText(HEAD + body);
const plugins = (text) => `profiles: [{ plugins: ${text} }]`;
const args = (name, text) => `profiles: [{ pluginConfig: [{ name: ${name}, args: ${text} }] }]`;
const shaped = (points) =>
  args(
    "NodeResourcesFit",
    `{ scoringStrategy: { type: RequestedToCapacityRatio, requestedToCapacityRatio: { shape: [${points}] } } }`,
  );
const extender = (text) => `extenders: [{ urlPrefix: "https://127.0.0.1", filterVerb: f, ${text} }]`;

const STORAGE = `${HEAD}clientConnection:
  kubeconfig: admin.conf
profiles:
extenders:
  - urlPrefix: http://127.0.0.1:7000/
    prioritizeVerb: rank
    weight: 2
    ignorable: yes
    managedResources: [{ name: example.com/space, ignoredByScheduler: true }]
`;

test.each([
  ["plain", STORAGE],
  ["with a BOM and CRLF", `\uFEFF${STORAGE.replaceAll("\n", "\r\n")}`],
  ["between document marks", `---\n${STORAGE}---\n`],
])("a storage extender's file loads: %s", async (_name, text) => {
  expect(await loadText(text)).toMatchObject({
    kubeconfig: "admin.conf",
    warnings: [],
    profiles: [
      { name: "default-scheduler", args: { NodeResourcesFit: { ignoredResources: ["example.com/space"] } } },
    ],
    extenders: [
      { name: "http://127.0.0.1:7000", verbs: { prioritize: "rank" }, ignorable: true, timeoutMs: 5000 },
    ],
  });
});

test("a file that sets nothing gives the default profile", async () => {
  expect((await load("")).profiles).toEqual([profileOf("default-scheduler")]);
});

test("a point overrides multiPoint, and only its name disables the brand filter", async () => {
  const { profiles } = await load(
    plugins(`{
      multiPoint: { disabled: [{ name: "*" }], enabled: [{ name: NodeAffinity }, { name: TaintToleration, weight: 7 }] },
      filter: { disabled: [{ name: TaintToleration }], enabled: [{ name: NodePorts }] },
      score: { enabled: [{ name: ImageLocality, weight: 4 }] } }`),
  );
  const [{ filters, scorers, preempts }] = profiles;
  expect(filters.map(({ name }) => name)).toEqual(["ZoneBrandMatch", "NodeAffinity", "NodePorts"]);
  const weights = Object.fromEntries(scorers.map(({ plugin, weight }) => [plugin.name, weight]));
  expect([weights, preempts]).toEqual([{ TaintToleration: 7, NodeAffinity: 1, ImageLocality: 4 }, false]);
});

test.each(
  [
    ["extender: []", "extender: is not a known field"],
    ["a: [", "line 3"],
    ["---\na: 1", "2 documents"],
    [`#${"x".repeat(2 ** 20)}`, "larger than 1 MiB"],
    ["profiles: [{ schedulerName: a }, { schedulerName: a }]", 'profiles[1]: repeats "a"'],
    [plugins("{ score: { enabled: [{ name: Magic }] } }"), 'score.enabled[0]: there is no plugin "Magic"'],
    [plugins("{ score: { enabled: [{ name: NodePorts }] } }"), "NodePorts is no score plugin"],
    [plugins("{ scores: {} }"), "scores"],
    [args("NodeResourcesFit", "{ scoringStrategy: { type: Most } }"), "args.scoringStrategy.type: must be"],
    [shaped(""), "requestedToCapacityRatio.shape: needs at least one point"],
    [
      shaped("{ utilization: 5, score: 1 }, { utilization: 5, score: 2 }"),
      "shape[1].utilization: must be above",
    ],
    [args("InterPodAffinity", "{ weight: 1 }"), "pluginConfig[0].args.weight: is not a known field"],
    ["extenders: [{ urlPrefix: storage }]", "extenders[0].urlPrefix: must be an http"],
    [extender("httpTimeout: 10"), "extenders[0].httpTimeout: must be a duration"],
    [extender("prioritizeVerb: p"), "extenders[0].weight: must be above 0"],
    [extender("tlsConfig: { caFile: absent.crt }"), "tlsConfig.caFile: cannot read absent.crt"],
  ].map(([body, cause]) => ({ body, cause })),
)("is refused with $cause", async ({ body, cause }) => {
  await expect(load(body)).rejects.toThrow(cause);
});

test.each([
  ["parallelism: 4", "parallelism: is ignored"],
  [plugins("{ preFilter: { disabled: [{ name: NodePorts }] } }"), "is ignored for NodePorts"],
  [plugins("{ bind: { disabled: [{ name: DefaultBinder }] } }"), "DefaultBinder can't be disabled"],
  [extender("enableHTTPS: true"), "any certificate is accepted"],
])("%s gives a warning", async (body, warning) => {
  expect((await load(body)).warnings).toEqual([expect.stringContaining(warning)]);
});

test.each([
  ["profiles: [{ schedulerName: a }, { schedulerName: default-scheduler }]", "kube-scheduler", {}],
  ["profiles: [{ schedulerName: a }]", "a", {}],
  ["leaderElection: { resourceName: b, leaseDuration: 3s }", "b", { leaseMs: 3000 }],
  ["leaderElection: { leaderElect: false }", "kube-scheduler", false],
])("the election for %s", async (body, name, candidacy) => {
  expect(electionFor(await load(body), {})).toEqual({ lease: { namespace: "kube-system", name }, candidacy });
});

test("`up` checks the file before it starts anything", async () => {
  writeFileSync(file, `${HEAD}extenders: 1`);
  const dataDir = join(directory, "data");
  const { code, stderr } = await run([
    ...built("cli"),
    "up",
    "--no-agent",
    "--data-dir",
    dataDir,
    "--scheduler-config",
    file,
  ]);
  expect([code, stderr]).toEqual([1, expect.stringContaining(`${file}: extenders:`)]);
  expect(existsSync(dataDir)).toBe(false);
});
