import fc from "fast-check";
import {
  cpuAsZoneCap,
  memoryAsZoneCap,
  zoneCapsOf,
  zonecfgScript,
  ZonecfgValueError,
  zoneConfigOf,
  zoneSwapOf,
} from "../src";

test.each([
  [500, "0.50"],
  [2, "0.01"],
  [0, "0.01"],
  [11, "0.02"],
  [70, "0.07"],
  [991, "1.00"],
  [12_345, "12.35"],
])("%i millicores are capped at %s", (millis, cap) => expect(cpuAsZoneCap(millis)).toBe(cap));

test.each([
  [2 ** 30, "1G"],
  [2 ** 40, "1024G"],
  [1536 * 2 ** 20, "1536M"],
  [1025 * 1024, "1025K"],
  [500_000_000, "500000000"],
])("%i bytes are capped at %s", (bytes, cap) => expect(memoryAsZoneCap(bytes)).toBe(cap));

const limit = (cpu) => ({ resources: { limits: { cpu } } });
const sidecar = (cpu) => ({ ...limit(cpu), restartPolicy: "Always" });

test.each([
  ["sums the limits", { containers: [limit("1"), limit("250m")] }, 1250],
  [
    "prefers a limit to a request",
    { containers: [{ resources: { limits: { cpu: 2 }, requests: { cpu: 1 } } }] },
    2000,
  ],
  ["falls back on a request", { containers: [limit("1"), { resources: { requests: { cpu: "5m" } } }] }, 1005],
  ["is absent if a container gives neither", { containers: [limit("1"), {}] }, undefined],
  [
    "is absent if an init container gives neither",
    { containers: [limit("1")], initContainers: [{}] },
    undefined,
  ],
  ["includes sidecars", { containers: [limit("1")], initContainers: [sidecar("1")] }, 2000],
  ["leaves out a small init container", { containers: [limit("2")], initContainers: [limit("1")] }, 2000],
  [
    "fits an init container with the sidecars before it",
    { containers: [limit("1")], initContainers: [sidecar("1"), limit("5"), sidecar("2")] },
    6000,
  ],
])("the CPU cap %s", (_name, spec, cpuMillis) => expect(zoneCapsOf(spec).cpuMillis).toBe(cpuMillis));

test("each resource is capped on its own", () => {
  const mixed = { resources: { limits: { cpu: 1 }, requests: { memory: "1Ki" } } };
  expect(zoneCapsOf({ containers: [mixed] })).toEqual({ cpuMillis: 1000, memoryBytes: 1024 });
  expect(zoneCapsOf({ containers: [mixed, limit("1")] })).toEqual({
    cpuMillis: 2000,
    memoryBytes: undefined,
  });
});

test.each([
  ["twice the limits", [{ limits: { memory: "1Gi" } }, { limits: { memory: "512Mi" } }], 3 * 2 ** 30],
  ["never so small that the zone can't boot", [{ limits: { memory: "1Ki" } }], 128 * 2 ** 20],
  [
    "absent if one container only requests",
    [{ limits: { memory: "1Gi" } }, { requests: { memory: "1Gi" } }],
    undefined,
  ],
])("the swap cap is %s", (_name, resources, bytes) => {
  expect(zoneSwapOf({ containers: resources.map((each) => ({ resources: each })) })).toBe(bytes);
});

const configOf = (metadata) => zoneConfigOf({ metadata, spec: { containers: [{}] } });

test("every pod gets a valid zone name of its own", () => {
  const property = fc.property(fc.string({ maxLength: 253, size: "max" }), fc.string(), (name, namespace) => {
    const [one, successor] = ["1", "2"].map((uid) => configOf({ name, namespace, uid }).name);
    expect(one).toMatch(/^[a-z][\w.-]{0,62}$/);
    expect(successor).not.toBe(one);
  });
  fc.assert(property, { seed: 1 });
  expect(configOf({ namespace: "a-b", name: "c" }).name).not.toBe(
    configOf({ namespace: "a", name: "b-c" }).name,
  );
});

test.each(['lx"; delete -F', "lx\ndelete -F"])("the brand %j never reaches a script", (brand) => {
  const config = configOf({ name: "a", annotations: { "reddwarf.io/zone-brand": brand } });
  expect(() => zonecfgScript(config)).toThrow(ZonecfgValueError);
});
