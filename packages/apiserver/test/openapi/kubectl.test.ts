// What kubectl does with our OpenAPI documents, and what we do with its protobuf.
import { describeWith, run, TestCluster } from "@reddwarf/testing";
import { FIELDS } from "../../src/openapi/field-descriptions";
import { structNamed } from "../../src/schema/table";

let cluster: TestCluster;
beforeAll(async () => (cluster = await TestCluster.start()));
afterAll(() => cluster.stop());

const get = async (path) => (await cluster.request("GET", path)).body;

test("every reference in every document leads to a schema", async () => {
  const { paths } = await get("/openapi/v3");
  expect(Object.keys(paths)).toEqual(expect.arrayContaining(["api/v1", "apis/apps/v1"]));
  for (const url of [
    "/openapi/v2",
    ...Object.values(paths).map(({ serverRelativeURL }) => serverRelativeURL),
  ]) {
    const document = await get(url);
    const referred = new Set(JSON.stringify(document).match(/(?<="\$ref":"#[\w/]+\/)[\w.-]+(?=")/g));
    expect(referred).toEqual(new Set(Object.keys(document.definitions ?? document.components.schemas)));
  }
  expect((await cluster.request("GET", "/openapi/v3/apis/none/v1")).code).toBe(404);
});

test("every description is of a field that exists", () => {
  for (const [type, fields] of Object.entries(FIELDS))
    expect(Object.keys(structNamed(type).fields)).toEqual(expect.arrayContaining(Object.keys(fields)));
});

describeWith(["kubectl"], "kubectl", () => {
  const service = (ports) =>
    JSON.stringify({
      apiVersion: "v1",
      kind: "Service",
      metadata: { name: "web" },
      spec: { ports: ports.map((port) => ({ name: `p${port}`, port })) },
    });

  test.each(["plaintext", "plaintext-openapiv2"])("explains a field as %s", async (output) => {
    const text = await cluster.kubectl([
      "explain",
      "deployment.spec.template.spec.containers",
      "--output",
      output,
    ]);
    expect(text).toMatch(/name\s+<string> -required-\s+Unique within the pod/);
    expect(text).toMatch(/args\s+<\[\]string>/);
  });

  test("merges three ways, and shows the difference first", async () => {
    await cluster.kubectl(["apply", "-f", "-"], service([80, 81]));
    await cluster.kubectl(["patch", "service", "web", "-p", service([90])]);
    const diff = await run(cluster.kubectlCommand("diff", "-f", "-"), { stdin: service([80, 82]) });
    expect(diff).toMatchObject({
      code: 1,
      stderr: expect.not.stringMatching(/openapi/i),
      stdout: expect.stringMatching(/^\+ +port: 82$/m),
    });
    await cluster.kubectl(["apply", "-f", "-"], service([80, 82]));
    expect((await get("/api/v1/namespaces/default/services/web")).spec.ports.map(({ port }) => port)).toEqual(
      [90, 80, 82],
    );
  });

  test("refuses an unknown field, also inside a List", async () => {
    const item = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, date: {} };
    for (const object of [item, { apiVersion: "v1", kind: "List", items: [item] }])
      await expect(cluster.kubectl(["apply", "-f", "-"], JSON.stringify(object))).rejects.toThrow(
        'unknown field "date"',
      );
  });

  test.each([
    "deployment a --image=web --replicas=0 --port=80 -- sh -c a>b&",
    "service clusterip a --tcp=80:http,81:8081",
    "secret generic a --from-literal=a=é",
  ])("create %s stores the same from protobuf as from JSON", async (command) => {
    const create = async (args, stdin?) => {
      const { metadata, spec, data } = JSON.parse(
        await cluster.kubectl(["create", "-o", "json", ...args], stdin),
      );
      return { labels: metadata.labels, spec: { ...spec, clusterIP: "", clusterIPs: [] }, data };
    };
    const json = await cluster.kubectl(["create", "-o", "json", "--dry-run=client", ...command.split(" ")]);
    expect(await create(["--dry-run=server", ...command.split(" ")])).toEqual(
      await create(["--dry-run=server", "-f", "-"], json),
    );
  });
});
