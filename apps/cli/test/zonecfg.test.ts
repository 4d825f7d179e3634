import { built, run } from "@reddwarf/testing";

const zonecfg = (stdin, ...flags) => run([...built("cli"), "zonecfg", "-f", "-", ...flags], { stdin });

const pod = ({ name = "web", annotations = "{}", resources = "{}" } = {}) => `apiVersion: v1
kind: Pod
metadata:
  name: ${name}
  annotations: ${annotations}
spec:
  containers:
    - name: main
      image: reddwarf.io/host
      resources: ${resources}
`;

const LX = pod({
  annotations: "{ reddwarf.io/zone-brand: LX }",
  resources: "{ limits: { cpu: 500m }, requests: { cpu: 100m, memory: 0.5Gi } }",
});

test("prints a pod's brand and caps", async () => {
  const { code, stdout, stderr } = await zonecfg(LX);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(stdout).toMatch(/^create -b\nset brand="lx"\nset zonepath="\/zones\/rw-default-web-\w+"\n/);
  expect(stdout).toContain(
    'add capped-cpu\nset ncpus="0.50"\nend\nadd capped-memory\nset physical="512M"\nend\n',
  );
  expect(stdout).toMatch(/verify\ncommit\n$/);
});

test.each([
  ["with CRLF", LX.replaceAll("\n", "\r\n")],
  ["as UTF-16", Buffer.from(`\ufeff${LX}`, "utf16le")],
  ["among other documents", `---\nkind: ConfigMap\n---\n${LX}---\n`],
])("reads a pod saved %s", async (_name, file) => {
  expect(await zonecfg(file)).toEqual(await zonecfg(LX));
});

test("takes the default brand, and warns of a misspelt field", async () => {
  const { stdout, stderr } = await zonecfg(
    pod({ resources: "{ limts: { cpu: 1 } }" }),
    "--default-brand",
    "sparse",
  );
  expect(stdout).toContain('set brand="sparse"');
  expect(stdout).not.toContain("capped");
  expect(stderr).toBe('warning: unknown field "spec.containers[0].resources.limts"\n');
});

test("names a file that it can't read", async () => {
  expect((await zonecfg("", "-f", "/")).stderr).toMatch(/^reddwarf: \/: .*directory\n$/);
});

test.each([
  ["malformed YAML", "kind: [", /line 1/],
  ["an empty file", "", /one document with "kind: Pod", but holds 0/],
  ["two pods", `${pod()}---\n${pod()}`, /holds 2/],
  ["a wrong quantity", pod({ resources: "{ limits: { memory: 1GB } }" }), /limits.*memory.*1GB/],
  ["a negative quantity", pod({ resources: "{ limits: { cpu: -1 } }" }), /resources.*cpu/],
  ["a wrong name", pod({ name: "a;b" }), /metadata\.name/],
  [
    "a brand that would end its quotes",
    pod({ annotations: `{ reddwarf.io/zone-brand: 'lx"; delete' }` }),
    /brand/,
  ],
  ["too much", "#".repeat(4 * 2 ** 20), /3 MiB/],
])("refuses %s in one line", async (_name, file, cause) => {
  const { code, stdout, stderr } = await zonecfg(file);
  expect({ code, stdout, lines: stderr.trimEnd().split("\n") }).toEqual({
    code: 1,
    stdout: "",
    lines: [expect.stringMatching(cause)],
  });
});
