// kubectl's commands for making, changing and reading objects.
import { describeWith, until } from "@reddwarf/testing";
import { here, useCluster } from "./fixture";

const SHOP = here("manifests/shop");
const OVERLAY = here("manifests/overlay");

const settings = (data) => ({
  stdin: JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" }, data }),
});

describeWith(["kubectl"], "kubectl", () => {
  // With no controller and no node, every write is kubectl's.
  const world = useCluster({ daemons: [], nodes: [] });
  let kubectl, namespace;
  beforeEach(async () => ({ kubectl, namespace } = await world.enter()));

  describe("create", () => {
    test.each([
      ["namespace made", { status: { phase: "Active" } }],
      ["configmap a --from-literal=a=b", { data: { a: "b" } }],
      ["secret generic a --from-literal=a=b", { type: "Opaque", data: { a: "Yg==" } }],
      [
        "secret docker-registry a --docker-username=u --docker-password=p",
        { type: "kubernetes.io/dockerconfigjson" },
      ],
      ["serviceaccount a", { kind: "ServiceAccount" }],
      [
        "deployment a --image=web --replicas=0",
        { spec: { replicas: 0, strategy: { type: "RollingUpdate" } } },
      ],
      ["job a --image=web", { spec: { backoffLimit: 6 } }],
      ["cronjob a --image=web --schedule=@daily", { spec: { concurrencyPolicy: "Allow" } }],
      ["service clusterip a --clusterip=None", { spec: { clusterIPs: ["None"] } }],
      [
        "service nodeport a --tcp=80:http",
        { spec: { ports: [{ targetPort: "http", nodePort: expect.any(Number) }] } },
      ],
      ["service loadbalancer a --tcp=80", { spec: { allocateLoadBalancerNodePorts: true } }],
      ["service externalname a --external-name=a.example", { spec: { externalName: "a.example" } }],
      [
        "ingress a --rule=a.example/*=web:80",
        { spec: { rules: [{ http: { paths: [{ pathType: "Prefix" }] } }] } },
      ],
      ["poddisruptionbudget a --selector=a=b --min-available=50%", { spec: { minAvailable: "50%" } }],
      ["priorityclass a --value=7", { value: 7, preemptionPolicy: "PreemptLowerPriority" }],
      ["quota a --hard=memory=0.5Gi", { spec: { hard: { memory: "512Mi" } } }],
      [
        "role a --verb=get --resource=deploy",
        { rules: [{ apiGroups: ["apps"], resources: ["deployments"] }] },
      ],
      ["rolebinding a --clusterrole=view --user=u", { subjects: [{ kind: "User", name: "u" }] }],
      ["clusterrole a --verb=get --non-resource-url=/logs", { rules: [{ nonResourceURLs: ["/logs"] }] }],
      ["clusterrolebinding a --clusterrole=view --group=g", { subjects: [{ kind: "Group", name: "g" }] }],
    ])("%s", async (line, stored) => {
      expect(await kubectl.json(`create ${line}`)).toMatchObject(stored);
    });
  });

  test.each(["false", "true"])("applying again changes nothing, with --server-side=%s", async (mode) => {
    const flags = ["-k", SHOP, `--server-side=${mode}`];
    const { items } = await kubectl.json(["apply", ...flags]);
    const versionsOf = (objects) => objects.map(({ kind, metadata }) => [kind, metadata.resourceVersion]);
    expect(items).toHaveLength(15);
    await kubectl(["apply", ...flags]);
    expect(versionsOf((await kubectl.json(["get", "-k", SHOP])).items)).toEqual(versionsOf(items));
    expect(await kubectl(["diff", ...flags])).toBe("");
  });

  test("diff shows what an overlay would change, and --prune removes what it no longer has", async () => {
    await kubectl(["apply", "-k", SHOP]);
    expect(await kubectl.attempt(["diff", "-k", OVERLAY])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^- +image: web:1\n\+ +image: web:2$/m),
    });
    await kubectl(["apply", "-k", OVERLAY]);
    await kubectl("create configmap unmanaged");
    expect(
      await kubectl(["apply", "-k", SHOP, "--prune", "--all", "--prune-allowlist=core/v1/ConfigMap"]),
    ).toMatch(/^configmap\/prices-\w+ pruned$/m);
    expect(await kubectl("get configmaps -o name")).toBe("configmap/settings\nconfigmap/unmanaged");
  });

  test("server-side apply takes over from client-side, and names whom it conflicts with", async () => {
    await kubectl("apply -f -", settings({ a: "1", b: "1" }));
    await kubectl("apply --server-side -f -", settings({ a: "2" }));
    const asOther = "apply --server-side --field-manager=other -f -";
    await expect(kubectl(asOther, settings({ a: "3" }))).rejects.toThrow('conflict with "kubectl": .data.a');
    expect((await kubectl.json(`${asOther} --force-conflicts`, settings({ a: "3" }))).data).toEqual({
      a: "3",
    });
  });

  test("edit, patch, label, annotate and replace", async () => {
    const first = await kubectl("create configmap a --from-literal=colour=red -o json");
    const editor = world.write("editor.sh", 'sed "s/: red$/: blue/" "$1" > "$1.new" && mv "$1.new" "$1"');
    await kubectl("edit configmap a", { env: { KUBE_EDITOR: `sh ${editor}` } });
    await kubectl('patch configmap a -p {"data":{"b":"1","c":"1"}}');
    await kubectl('patch configmap a --type=merge -p {"data":{"b":null}}');
    await kubectl('patch configmap a --type=json -p [{"op":"move","from":"/data/c","path":"/data/d"}]');
    await kubectl("label configmap a tier=web");
    const { metadata, data } = await kubectl.json("annotate configmap a note=kept");
    expect([metadata.labels, metadata.annotations, data]).toEqual([
      { tier: "web" },
      { note: "kept" },
      { colour: "blue", d: "1" },
    ]);
    await expect(kubectl("replace -f -", { stdin: first })).rejects.toThrow("Conflict");
    await kubectl("replace --force -f -", { stdin: first });
    expect((await kubectl.json("get configmap a")).data).toEqual({ colour: "red" });
  });

  test("get pages through tables, and shows `all` in Kubernetes' order", async () => {
    await kubectl(["apply", "-k", SHOP]);
    const table = await kubectl("get all -o wide --chunk-size=1");
    expect(table.match(/^\S+\/\S+/gm)).toEqual([
      "service/web",
      "deployment.apps/web",
      "statefulset.apps/database",
      "horizontalpodautoscaler.autoscaling/web",
      "cronjob.batch/backup",
    ]);
    expect(table).toMatch(/deployment.apps\/web +0\/2 +0 +0 +\w+ +web +web:1 +app=web/);
    expect(await kubectl("get namespaces -o name --chunk-size=2")).toBe(
      await kubectl("get namespaces -o name"),
    );
  });

  test("get --watch prints each change as a row", async () => {
    await kubectl("create configmap a");
    const watch = kubectl.start("get configmaps --watch --output-watch-events");
    await watch.printed(/ADDED/);
    await kubectl('patch configmap a -p {"data":{"b":"1"}}');
    await kubectl("delete configmap a");
    await until(() =>
      expect(watch.stdout).toMatch(/ADDED +a +0 .*\nMODIFIED +a +1 .*\nDELETED +a +1 /),
    ).finally(() => watch.stop());
  });

  test("every listed kind can be got, and what there is of it described", async () => {
    await kubectl(["apply", "-k", SHOP]);
    const kinds = (await kubectl("api-resources --verbs=watch -o name")).split("\n");
    expect(kinds).toEqual(expect.arrayContaining(["pods", "jobs.batch", "resourceclaims.resource.k8s.io"]));
    // It would take a request or two for each of the default roles.
    const few = kinds.filter((kind) => !kind.startsWith("clusterrole") && kind !== "namespaces").join();
    const names = (await kubectl(`get ${few} -o name`)).split("\n");
    expect(names.length).toBeGreaterThan(15);
    const described = await kubectl(["describe", ...names, `namespace/${namespace}`, "clusterrole/view"]);
    expect(described.match(/^Name:/gm)).toHaveLength(names.length + 2);
  });

  test("explain, version, api-versions and cluster-info", async () => {
    expect(await kubectl("explain cronjob --recursive")).toMatch(
      /^ +restartPolicy\t<string>\n +enum: Always/m,
    );
    expect((await kubectl.json("version")).serverVersion).toMatchObject({ major: "1", minor: "34" });
    expect(await kubectl("api-versions")).toMatch(/^autoscaling\/v1\nautoscaling\/v2$/m);
    expect(await kubectl("cluster-info")).toContain(world.cluster.config.server);
  });

  test("auth and create token", async () => {
    const stdin = await kubectl([
      "create",
      "--dry-run=client",
      "-o=yaml",
      "-f",
      here("manifests/shop/rules.yaml"),
    ]);
    const clerkMay = async (action) =>
      (await kubectl.attempt(`auth can-i ${action} --as=clerk`)).stdout.trim();
    expect(await clerkMay("get configmaps")).toBe("no");
    await kubectl("auth reconcile -f -", { stdin });
    expect([await clerkMay("get configmaps"), await clerkMay("get secrets")]).toEqual(["yes", "no"]);
    expect(await clerkMay("--list")).toMatch(/^configmaps +\[\] +\[\] +\[get\]$/m);

    await kubectl("create serviceaccount robot");
    const token = await kubectl("create token robot --duration=10m");
    const env = { KUBECONFIG: world.kubeconfigFor("robot", { token }) };
    expect(await kubectl("auth whoami", { env })).toContain(`system:serviceaccount:${namespace}:robot`);
    await expect(kubectl("get pods", { env })).rejects.toThrow("Forbidden");
  });
});
