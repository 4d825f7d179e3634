import { cloneJson, Pods } from "@reddwarf/core";
import fc from "fast-check";
import { isSameButForTimes } from "../../src/managed-fields/entries";
import { FieldManager } from "../../src/managed-fields/field-manager";
import { pathsIn } from "../../src/managed-fields/field-set";

const fields = new FieldManager(Pods, { ignored: ["status"] });

const apply = (live, manager, config, force = false) =>
  fields.applyTo(live, { config: { apiVersion: "v1", kind: "Pod", ...config }, manager, force });

function update(live, manager, change) {
  const object = cloneJson(live);
  change(object);
  fields.recordUpdate(object, live, manager);
  return object;
}

const owners = ({ metadata }) =>
  Object.fromEntries(
    (metadata.managedFields ?? []).map(({ manager, fieldsV1 }) => [manager, pathsIn(fieldsV1)]),
  );
const labels = (values) => ({ metadata: { labels: values } });
const web = (container) => ({ spec: { containers: [{ name: "web", ...container }] } });
const env = (names) => web({ env: [...names].map((name) => ({ name })) });
const envOf = (pod) => pod.spec.containers[0].env?.map(({ name }) => name).join("") ?? "";
const setLabel = (key) => (pod) => (pod.metadata.labels[key] = "new");

describe("apply", () => {
  test("owns what it names, with defaults in keys, but no system metadata and no status", () => {
    const config = {
      metadata: { name: "a", finalizers: ["x"] },
      ...web({ args: ["a"], ports: [{ containerPort: 80 }] }),
      status: { phase: "Failed" },
    };
    const container = '.spec.containers[name="web"]';
    const port = `${container}.ports[containerPort=80,protocol="TCP"]`;
    expect(owners(apply(undefined, "ann", config))).toEqual({
      ann: [
        '.metadata.finalizers[="x"]',
        container,
        `${container}.args`,
        `${container}.name`,
        port,
        `${port}.containerPort`,
      ],
    });
  });

  test("shares a field with whoever has the same value, and removes it when the last one lets go", () => {
    const shared = apply(apply(undefined, "ann", labels({ a: "1" })), "bob", labels({ a: "1" }));
    const left = apply(shared, "ann", {});
    expect([left.metadata.labels, owners(left)]).toEqual([{ a: "1" }, { bob: [".metadata.labels.a"] }]);
    expect(apply(left, "bob", {}).metadata).toEqual({});
  });

  test("names every conflict, and takes the fields by force", () => {
    const live = update(apply(undefined, "ann", labels({ a: "1" })), "edit", setLabel("b"));
    const config = labels({ a: "2", b: "2" });
    expect(() => apply(live, "bob", config)).toThrow(
      'Apply failed with 2 conflicts: conflicts with "ann":\n- .metadata.labels.a\nconflicts with "edit" using v1:\n- .metadata.labels.b',
    );
    expect(owners(apply(live, "bob", config, true))).toEqual({
      bob: [".metadata.labels.a", ".metadata.labels.b"],
    });
  });

  test("treats an atomic map as one value", () => {
    const live = apply(undefined, "ann", { spec: { nodeSelector: { a: "1" } } });
    const config = { spec: { nodeSelector: { b: "1" } } };
    expect(() => apply(live, "bob", config)).toThrow('conflict with "ann": .spec.nodeSelector');
    expect(apply(live, "bob", config, true).spec.nodeSelector).toEqual({ b: "1" });
  });

  test("removes an item together with what others put into it", () => {
    const live = update(
      apply(undefined, "ann", env("AB")),
      "edit",
      (pod) => (pod.spec.containers[0].env[1].value = "1"),
    );
    const after = apply(live, "ann", env("A"));
    expect([envOf(after), Object.keys(owners(after))]).toEqual(["A", ["ann"]]);
  });

  test.each([
    { applied: "X", want: "ABCX" },
    { applied: "XB", want: "AXBC" },
    { applied: "CA", want: "BCA" },
  ])("$applied on ABC gives $want", ({ applied, want }) => {
    expect(envOf(apply(apply(undefined, "ann", env("ABC")), "bob", env(applied)))).toBe(want);
  });

  test("refuses two items with the same key", () => {
    expect(() => apply(undefined, "ann", env("AA"))).toThrow(
      'duplicate entries for .spec.containers[name="web"].env[name="A"]',
    );
  });

  test("keeps exactly what someone applies, and changes nothing the second time", () => {
    const step = fc.tuple(fc.constantFrom("ann", "bob", "cat"), fc.shuffledSubarray([..."ABCD"]));
    const property = fc.property(fc.array(step), (steps) => {
      const wanted = new Map();
      let pod;
      for (const [manager, names] of steps) {
        pod = apply(pod, manager, env(names));
        wanted.set(manager, names);
        expect(new Set(envOf(pod))).toEqual(new Set([...wanted.values()].flat()));
        expect([...envOf(pod)].filter((name) => names.includes(name))).toEqual(names);
        expect(isSameButForTimes(apply(pod, manager, env(names)), pod)).toBe(true);
      }
    });
    fc.assert(property, { seed: 1 });
  });
});

describe("update", () => {
  const live = apply(undefined, "ann", labels({ a: "1", b: "1", c: "1" }));
  const withEntries = (entries) => update(live, "edit", (pod) => (pod.metadata.managedFields = entries));

  test("takes over what it changes, and frees what it removes", () => {
    const after = update(live, "edit", (pod) => (pod.metadata.labels = { a: "1", b: "2" }));
    expect(owners(after)).toEqual({ ann: [".metadata.labels.a"], edit: [".metadata.labels.b"] });
  });

  test("keeps the entries if it sends none, or faulty ones", () => {
    const [entry] = live.metadata.managedFields;
    for (const entries of [undefined, [{ manager: "x" }], [{ ...entry, fieldsV1: { "k:{": {} } }]])
      expect(withEntries(entries).metadata.managedFields).toEqual([entry]);
  });

  test("may rewrite the entries, in any spelling", () => {
    const fieldsV1 = { 'k:{"b": 1, "a": "\\u003c"}': { ".": {} } };
    const after = withEntries([{ ...live.metadata.managedFields[0], manager: "bob", fieldsV1 }]);
    expect(owners(after)).toEqual({ bob: ['[a="<",b=1]'] });
  });

  test("may clear the entries, which come back with the next apply", () => {
    const cleared = update(withEntries([{}]), "edit", setLabel("d"));
    expect(owners(cleared)).toEqual({});
    expect(() => apply(cleared, "ann", labels({ a: "2" }))).toThrow('"before-first-apply"');
  });

  test("folds the oldest updaters into one", () => {
    const names = Array.from({ length: 12 }, (_, index) => `m${index + 10}`);
    const after = owners(names.reduce((pod, name) => update(pod, name, setLabel(name)), live));
    expect(Object.keys(after)).toEqual(["ann", "ancient-changes", ...names.slice(3)]);
    expect(after["ancient-changes"]).toEqual(names.slice(0, 3).map((name) => `.metadata.labels.${name}`));
  });
});
