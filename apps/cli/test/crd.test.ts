import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { built, REPOSITORY, run, scratchDirectory } from "@reddwarf/testing";
import { bundleDifferences } from "../src/crd/differences";

const COMMITTED = join(REPOSITORY, "packages/apiserver/src/custom/own-kinds.generated.json");
const crd = (args, options) => run([...built("cli"), "crd", ...args], options);

test("the committed bundle of Reddwarf's own kinds is current (else run `pnpm generate`)", async () => {
  expect((await crd(["generate", "-o", "json"])).stdout).toBe(readFileSync(COMMITTED, "utf8"));
});

test("a bundle is the same on every run, and under another group differs in that alone", async () => {
  const env = { ...process.env, OPERATOR_API_GROUP: "acme.example" };
  const [own, byFlag, byVariable] = await Promise.all([
    crd(["generate"]),
    crd(["generate", "--api-group", "acme.example"]),
    crd(["generate"], { env }),
  ]);
  expect(byVariable.stdout).toBe(byFlag.stdout);
  expect(byFlag.stdout).toBe(own.stdout.replaceAll("reddwarf.io", "acme.example"));
  const [same, other] = await Promise.all(
    [own, byFlag].map(({ stdout }) => crd(["diff", COMMITTED, "-"], { stdin: stdout })),
  );
  expect(same).toMatchObject({ code: 0, stdout: "No differences.\n" });
  expect(other.code).toBe(1);
  expect(other.stdout).toContain('BREAKING  HostConfig: group: "reddwarf.io" -> "acme.example"');
});

test("bad input is named", async () => {
  const cwd = scratchDirectory();
  writeFileSync(join(cwd, "empty.ts"), "export const answer: number = 42;");
  writeFileSync(
    join(cwd, "wrong.yaml"),
    "{ apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: { versions: 1 } }",
  );
  const cases = [
    [["generate", "empty.ts"], 1, "empty.ts: it exports no kind"],
    [["generate", "absent.ts"], 1, "absent.ts: ENOENT"],
    [["generate", "--api-group", "Acme"], 1, "--api-group"],
    [["diff", COMMITTED, "wrong.yaml"], 2, "spec.versions"],
    [["diff", join(REPOSITORY, "examples/hello.yaml"), COMMITTED], 2, "holds no CustomResourceDefinition"],
  ];
  for (const [args, code, message] of cases)
    expect(await crd(args, { cwd })).toMatchObject({ code, stderr: expect.stringContaining(message) });
  rmSync(cwd, { recursive: true });
});

describe("differences", () => {
  const spec = ({ field = {}, object = {}, version = {}, names = {}, ...rest } = {}) => {
    const openAPIV3Schema = { type: "object", properties: { a: { type: "string", ...field } }, ...object };
    const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema }, ...version }];
    return {
      group: "x.io",
      scope: "Namespaced",
      names: { kind: "K", plural: "ks", ...names },
      versions,
      ...rest,
    };
  };
  const told = (before, after) =>
    bundleDifferences(before, after).map(
      ({ where, what, isBreaking }) => `${isBreaking ? "!" : ""}${where}: ${what}`,
    );

  test.each([
    [{}, { names: { singular: "k", listKind: "KList" } }, []],
    [{}, { names: { kind: "L" } }, ["!K: kind removed", "L: kind added"]],
    [
      {},
      { names: { plural: "kays", singular: "kay" } },
      ['!K: plural: "ks" -> "kays"', '!K: singular: "k" -> "kay"'],
    ],
    [
      { names: { shortNames: ["a", "b"] } },
      { names: { shortNames: ["c", "b"] } },
      ['!K: short name "a" removed', 'K: short name "c" added'],
    ],
    [{}, { scope: "Cluster" }, ['!K: scope: "Namespaced" -> "Cluster"']],
    [{}, { version: { name: "v2" } }, ["!K v1: version removed", "K v2: version added"]],
    [{}, { version: { served: false } }, ["!K v1: served: true -> false"]],
    [
      { version: { subresources: { scale: {} } } },
      { version: { subresources: { status: {} } } },
      ['!K v1: subresource "scale" removed', '!K v1: subresource "status" added'],
    ],
    [{}, { object: { properties: { b: {} } } }, ["!K v1 .a: property removed", "K v1 .b: property added"]],
    [{}, { object: { required: ["a"] } }, ['!K v1: required field "a" added']],
    [{ object: { required: ["a"] } }, {}, ['K v1: required field "a" removed']],
    [{}, { field: { type: "integer" } }, ['!K v1 .a: type: "string" -> "integer"']],
    [
      { field: { maxLength: 5, minLength: 2 } },
      { field: { maxLength: 4, minLength: 1 } },
      ["!K v1 .a: maxLength: 5 -> 4", "K v1 .a: minLength: 2 -> 1"],
    ],
    [
      { field: { enum: ["x", "y"] } },
      { field: { enum: ["z", "x"] } },
      ['!K v1 .a: value "y" removed', 'K v1 .a: value "z" added'],
    ],
    [
      { field: { pattern: "x" } },
      { field: { description: "new" } },
      ["K v1 .a: description changed", 'K v1 .a: pattern: "x" -> none'],
    ],
    [{}, { field: { "x-kubernetes-validations": [{ rule: "false" }] } }, ['!K v1 .a: rule "false" added']],
    [
      { field: { items: { nullable: true } } },
      { field: { items: {} } },
      ["!K v1 .a[]: nullable: true -> none"],
    ],
  ])("from %j to %j", (before, after, expected) =>
    expect(told([spec(before)], [spec(after)])).toEqual(expected),
  );
});
