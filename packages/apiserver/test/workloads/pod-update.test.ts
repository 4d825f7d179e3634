import { podKind } from "../../src/kinds/pod/pod";
import { POD_PARTS } from "../../src/kinds/pod/subresources";
import { statusPart } from "../../src/rest/update";
import { aPod, causesOf, create, update } from "./fixture";

const partNamed = (name) => POD_PARTS.find(({ subresource }) => subresource === name);
const other = { name: "other", image: "i" };
const resources = { requests: { cpu: "1", memory: "1Gi" }, limits: { cpu: "2" } };

test.each([
  ["the image", ({ spec }) => (spec.containers[0].image = "app:2"), []],
  ["the unit of an amount", ({ spec }) => (spec.containers[0].resources.requests.memory = "1073741824"), []],
  ["a further toleration", ({ spec }) => spec.tolerations.push({ operator: "Exists" }), []],
  ["a shorter deadline", ({ spec }) => (spec.activeDeadlineSeconds = 5), []],
  [
    "a longer deadline",
    ({ spec }) => (spec.activeDeadlineSeconds = 50),
    ["Invalid spec.activeDeadlineSeconds"],
  ],
  ["a toleration less", ({ spec }) => spec.tolerations.pop(), ["Forbidden spec.tolerations"]],
  ["a further container", ({ spec }) => spec.containers.push(other), ["Forbidden spec.containers"]],
  ["the command", ({ spec }) => (spec.containers[0].command = ["sh"]), ["Forbidden spec"]],
  ["the resources", ({ spec }) => (spec.containers[0].resources.limits.cpu = "3"), ["Forbidden spec"]],
  ["the node selector", ({ spec }) => (spec.nodeSelector = { a: "b" }), ["Forbidden spec"]],
  [
    "a gate",
    ({ spec }) => (spec.schedulingGates = [{ name: "g" }]),
    ["Forbidden spec.schedulingGates[0].name"],
  ],
])("an update of %s", async (_, change, causes) => {
  const pod = await create(
    podKind,
    aPod({ activeDeadlineSeconds: 10, tolerations: [{ key: "k" }], container: { resources } }),
  );
  expect(await causesOf(update(podKind, pod, change))).toEqual(causes);
});

describe("a gated pod", () => {
  const required = "requiredDuringSchedulingIgnoredDuringExecution";
  const terms = ({ spec }) => spec.affinity.nodeAffinity[required].nodeSelectorTerms;
  const path = `spec.affinity.nodeAffinity.${required}.nodeSelectorTerms`;
  const term = { matchExpressions: [{ key: "a", operator: "Exists" }] };
  test.each([
    ["loses its gate", ({ spec }) => delete spec.schedulingGates, []],
    ["selects by a further label", ({ spec }) => (spec.nodeSelector.c = "d"), []],
    [
      "gains a requirement",
      (pod) => terms(pod)[0].matchExpressions.push({ key: "b", operator: "Exists" }),
      [],
    ],
    ["selects by another value", ({ spec }) => (spec.nodeSelector.a = "z"), ["Invalid spec.nodeSelector"]],
    ["gains a term", (pod) => terms(pod).push(term), [`Invalid ${path}`]],
    ["changes a requirement", (pod) => (terms(pod)[0].matchExpressions[0].key = "b"), [`Invalid ${path}[0]`]],
  ])("%s", async (_, change, causes) => {
    const affinity = { nodeAffinity: { [required]: { nodeSelectorTerms: [term] } } };
    const pod = await create(
      podKind,
      aPod({ schedulingGates: [{ name: "g" }], nodeSelector: { a: "b" }, affinity }),
    );
    expect(await causesOf(update(podKind, pod, change))).toEqual(causes);
  });
});

describe("the status", () => {
  const write = (pod, status) =>
    update(podKind, pod, (draft) => (draft.status = status), statusPart(podKind));
  const inState = (state) => ({ containerStatuses: [{ name: "main", state }] });

  test("keeps what its writer leaves out, and both forms of the address", async () => {
    const first = await write(await create(podKind, aPod()), { observedGeneration: 1 });
    expect((await write(first, { podIP: "10.0.0.1" })).status).toEqual({
      observedGeneration: 1,
      qosClass: "BestEffort",
      podIP: "10.0.0.1",
      podIPs: [{ ip: "10.0.0.1" }],
    });
  });

  test.each([
    [{ qosClass: "Guaranteed" }, "Invalid status.qosClass"],
    [{ podIP: "nowhere" }, "Invalid status.podIPs[0]"],
    [{ podIPs: [{ ip: "10.0.0.1" }, { ip: "10.0.0.2" }] }, "Invalid status.podIPs"],
    [{ hostIPs: [{ ip: "10.0.0.1" }] }, "Invalid status.hostIPs[0].ip"],
  ])("cannot be %j", async (status, cause) => {
    expect(await causesOf(write(await create(podKind, aPod()), status))).toEqual([cause]);
  });

  test.each([
    ["Always", 0, true],
    ["OnFailure", 1, true],
    ["OnFailure", 0, false],
    ["Never", 1, false],
  ])("under %s, a container that exited with %i may run again: %s", async (restartPolicy, exitCode, may) => {
    const ended = await write(
      await create(podKind, aPod({ restartPolicy })),
      inState({ terminated: { exitCode } }),
    );
    expect(await causesOf(write(ended, inState({ running: {} })))).toEqual(
      may ? [] : ["Forbidden status.containerStatuses[0].state"],
    );
  });
});

describe("ephemeral containers", () => {
  const write = (pod, ephemeralContainers) =>
    update(
      podKind,
      pod,
      ({ spec }) => Object.assign(spec, { ephemeralContainers, hostname: "ignored" }),
      partNamed("ephemeralcontainers"),
    );

  test("are all that their subresource changes, and are there to stay", async () => {
    const old = await create(podKind, aPod());
    const pod = await write(old, [other]);
    expect(pod.spec).toEqual({ ...old.spec, ephemeralContainers: [expect.objectContaining(other)] });
    expect(await causesOf(write(pod, []))).toEqual(["Forbidden spec.ephemeralContainers"]);
  });

  test.each([
    [{ name: "main" }, "Duplicate name"],
    [{ targetContainerName: "absent" }, "NotFound targetContainerName"],
    [{ ports: [{ containerPort: 1 }] }, "Forbidden ports"],
    [{ resources }, "Forbidden resources"],
  ])("cannot have %j", async (fields, cause) => {
    const causes = await causesOf(write(await create(podKind, aPod()), [{ ...other, ...fields }]));
    expect(causes).toEqual([cause.replace(" ", " spec.ephemeralContainers[0].")]);
  });
});

describe("a resize", () => {
  const resize = async (fields) =>
    update(
      podKind,
      await create(podKind, aPod({ container: { resources } })),
      ({ spec }) => Object.assign(spec.containers[0], fields),
      partNamed("resize"),
    );

  test("changes resources alone", async () => {
    const { spec } = await resize({ image: "ignored", resources: { ...resources, limits: { cpu: "3" } } });
    expect(spec.containers[0]).toMatchObject({ image: "app:1", resources: { limits: { cpu: "3" } } });
  });

  test.each([
    [{ name: "other" }, "Forbidden spec.containers[0].name"],
    [{ resources: { requests: resources.requests } }, "Forbidden spec.containers[0].resources.limits"],
    [{ resources: { limits: resources.requests } }, "Invalid spec"],
    [{ resources: { ...resources, limits: { cpu: "2", "ephemeral-storage": "1" } } }, "Forbidden spec"],
  ])("cannot be to %j", async (fields, cause) => {
    expect(await causesOf(resize(fields))).toEqual([cause]);
  });
});

test.each([
  ["a running pod its own time", "node", "Running", undefined, 30],
  ["the time that is asked for", "node", "Running", 5, 5],
  ["an unbound pod no time", undefined, "Pending", 5, 0],
  ["a finished pod no time", "node", "Failed", 5, 0],
])("a delete gives %s", async (_, nodeName, phase, requested, seconds) => {
  const pod = await create(podKind, aPod({ nodeName }));
  expect(podKind.gracePeriodSeconds({ ...pod, status: { phase } }, requested)).toBe(seconds);
});
