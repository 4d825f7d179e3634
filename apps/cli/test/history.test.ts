import { symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { built, describeWith, findProgram, Program, run, until } from "@reddwarf/testing";
import { parseTime, printTime } from "../src/history/time";
import { aHost, reddwarf } from "./fixture";

const SHOP = `
apiVersion: v1
kind: List
items:
  - { apiVersion: v1, kind: ServiceAccount, metadata: { name: default }, imagePullSecrets: [{ name: key }] }
  - { apiVersion: v1, kind: ConfigMap, metadata: { name: settings }, data: { colour: "red\\e[2J" } }
  - { apiVersion: v1, kind: Secret, metadata: { name: key }, stringData: { k: swordfish } }
  - { apiVersion: v1, kind: Service, metadata: { name: web }, spec: { selector: { app: web }, ports: [{ port: 80 }] } }
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: { name: data }
    spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Mi } } }
  - apiVersion: batch/v1
    kind: Job
    metadata: { name: once }
    spec: { template: { spec: { restartPolicy: Never, containers: [{ name: c, image: job }] } } }
  - apiVersion: apps/v1
    kind: Deployment
    metadata: { name: web }
    spec:
      selector: { matchLabels: { app: web } }
      template:
        metadata: { labels: { app: web } }
        spec:
          containers: [{ name: web, image: web, envFrom: [{ configMapRef: { name: settings } }] }]
          volumes: [{ name: data, persistentVolumeClaim: { claimName: data } }]
`;

describeWith(["redis-server", "kubectl"], "the history commands", () => {
  let host, up;
  const kubectl = (...args) => host.kubectl("-n", "shop", ...args);
  const commandLine = (...args) => reddwarf(...args, "--kubeconfig", join(host.dataDir, "kubeconfig"));
  const attempt = (args, options) => run(commandLine(...args, "-n", "shop"), options);
  async function succeed(...args) {
    const { code, stdout, stderr } = await attempt(args);
    expect({ code, stderr: code === 0 ? "" : stderr }).toEqual({ code: 0, stderr: "" });
    return stdout;
  }
  const healthy = () => kubectl("rollout", "status", "deployment/web", "--timeout=60s");

  beforeAll(async () => {
    host = await aHost();
    up = await host.up("--runtime", "simulated");
    await host.kubectl("create", "namespace", "shop");
    await until(() => kubectl("get", "serviceaccount/default"));
    expect(await run(host.kubectlCommand("-n", "shop", "apply", "-f", "-"), { stdin: SHOP })).toMatchObject({
      code: 0,
    });
    await healthy();
  });
  afterAll(async () => {
    await up.stop("SIGTERM");
    await host.remove();
  });

  test("find a broken Deployment and a deleted ConfigMap, and undo both", async () => {
    const since = new Date().toISOString();
    await kubectl("delete", "configmap/settings");
    await kubectl("set", "resources", "deployment/web", "--requests=cpu=9999");
    await until(async () => (await kubectl("get", "pods")).includes("Pending"));

    const { stdout } = await run(commandLine("changes", "--since", since));
    expect(stdout.trim().split("\n").slice(1)).toEqual([
      expect.stringMatching(/kubectl +shop +configmap\/settings +deleted$/),
      expect.stringMatching(
        /deployment\/web +spec.template.spec.containers\[web\].resources.requests.cpu: 9999$/,
      ),
    ]);
    expect(await succeed("changes", "--since", since, "--all")).toMatch(
      /reddwarf-controller .* replicaset\/web-\w+ +created/,
    );
    expect(await succeed("get", "cm", "--at", since)).toMatch(/^settings +1 /m);

    expect(await succeed("undo", "deploy/web", "--yes")).toMatch(
      /^- +cpu: "9999"$[^]*deployment\/web changed back/m,
    );
    const answered = await attempt(["undo", "configmap", "settings"], { stdin: "y\n" });
    expect(answered.stdout).toContain("configmap/settings brought back");
    expect(answered.stdout).not.toContain("\x1b");
    await healthy();
    expect(await kubectl("get", "cm/settings", "-o", "jsonpath={.data.colour}")).toBe("red\x1b[2J");
    const { items } = JSON.parse(await succeed("history", "cm/settings", "-o", "json"));
    expect(items.map(({ action }) => action)).toEqual(["created", "deleted", "created"]);
  });

  test("show a Secret's values only when asked, and undo it to a revision all the same", async () => {
    const to = await kubectl("get", "secret/key", "-o", "jsonpath={.metadata.resourceVersion}");
    for (const k of ["second", "third"])
      await kubectl("patch", "secret/key", "-p", JSON.stringify({ stringData: { k } }));
    const shown = await Promise.all([
      succeed("history", "secret/key", "--diff"),
      succeed("get", "secret/key", "--at", to, "-o", "yaml"),
    ]);
    shown.push(await succeed("undo", "secret/key", "--to", to, "-y", "-o", "json"));
    for (const text of shown) expect(text).toContain("***");
    expect(shown.join()).not.toMatch(new RegExp(`swordfish|${btoa("swordfish")}`));
    expect(await kubectl("get", "secret/key", "-o", "jsonpath={.data.k}")).toBe(btoa("swordfish"));
    expect(await succeed("history", "secret/key", "--diff", "--reveal")).toContain(btoa("third"));
  });

  test("an undo that races a write is a conflict, and one that isn't confirmed does nothing", async () => {
    await kubectl("label", "service/web", "first=1");
    expect(await attempt(["undo", "svc/web"], { stdin: "" })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("--yes"),
    });
    const asking = new Program(commandLine("undo", "svc/web", "-n", "shop"), { stdin: null });
    await asking.printed(/Go on/);
    await kubectl("label", "service/web", "second=2");
    asking.child.stdin.end("y\n");
    expect(await asking.finished).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("changed by someone else"),
    });
    expect(await kubectl("get", "service/web", "-o", "jsonpath={.metadata.labels}")).toBe(
      '{"first":"1","second":"2"}',
    );
  });

  test("bring back a namespace with what people had put in it, and say what is gone", async () => {
    await kubectl("wait", "--for=condition=Complete", "job/once");
    const address = await kubectl("get", "service/web", "-o", "jsonpath={.spec.clusterIP}");
    await host.kubectl("delete", "namespace/shop");
    expect(await succeed("changes")).toMatch(/namespace\/shop +deletion requested/);
    expect((await attempt(["undo", "cm/settings", "--yes"])).stderr).toContain(
      "undo the namespace's deletion first",
    );
    const output = await succeed("undo", "ns/shop", "--yes");
    expect([...output.matchAll(/^(\S+) brought back/gm)].map(([, name]) => name)).toEqual([
      ...["namespace/shop", "serviceaccount/default", "secret/key", "configmap/settings"],
      ...["persistentvolumeclaim/data", "service/web", "deployment/web"],
    ]);
    expect(output).toMatch(/PersistentVolumeClaim data .* volume data can't be brought back/);
    expect(output).toContain("Job once had finished");
    await healthy();
    expect(await kubectl("get", "service/web", "-o", "jsonpath={.spec.clusterIP}")).toBe(address);
    expect(await kubectl("get", "sa/default", "-o", "jsonpath={.imagePullSecrets[0].name}")).toBe("key");
  });

  test("run as a plugin of kubectl", async () => {
    symlinkSync(built("cli")[1], join(host.dataDir, "kubectl-reddwarf"));
    const env = {
      ...process.env,
      KUBECONFIG: join(host.dataDir, "kubeconfig"),
      PATH: host.dataDir + delimiter + process.env.PATH,
    };
    const { stdout } = await run([findProgram("kubectl"), "reddwarf", "history", "ns/shop"], { env });
    expect(stdout).toMatch(/created\n[^]*deletion requested\n[^]*deleted\n/);
  });

  test("name what is wrong", async () => {
    const cases = [
      [["get", "pods", "--at", "2001-01-01"], /history goes back only to 20/],
      [["get", "events", "--at", "1s"], "events have no history"],
      [["history", "gadget/x"], 'no kind "gadget"'],
      [["history", "pods"], "name one object"],
      [["history", "pod/never"], "no such object"],
      [["undo", "pod/never", "-y"], "no change to Pod shop/never"],
      [["changes", "--since", "noon"], "must be a time such as"],
    ];
    const checks = cases.map(async ([args, message]) =>
      expect(await attempt(args)).toMatchObject({ code: 1, stderr: expect.stringMatching(message) }),
    );
    await Promise.all(checks);
  });
});

test.each([
  ["90m", "2030-03-10 10:30:00"],
  ["11:05", "2030-03-10 11:05:00"],
  ["13:00:30", "2030-03-09 13:00:30"],
  ["2030-02-01", "2030-02-01 00:00:00"],
  ["2030-02-01 08:15", "2030-02-01 08:15:00"],
  ["2030-02-30", undefined],
  ["25:00", undefined],
  ["", undefined],
])("the time %j", (text, local) => {
  const time = parseTime(text, new Date(2030, 2, 10, 12).getTime());
  expect(time && printTime(time)).toBe(local);
});
