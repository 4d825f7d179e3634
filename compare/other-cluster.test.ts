// Follows docs/other-clusters.md: our agent and scheduler in a real Kubernetes.
import { mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { isConditionTrue, isPodReady } from "@reddwarf/core";
import {
  built,
  describeWith,
  findProgram,
  HOSTS_NEED,
  REPOSITORY,
  scratchDirectory,
  TestNetwork,
  until,
} from "@reddwarf/testing";
import { parse } from "yaml";
import { KUBEADM_NEEDS, startKubeadmCluster } from "./harness/kubeadm";

const NEEDS = [...new Set([...KUBEADM_NEEDS, ...HOSTS_NEED, "curl", "python3"])];
const read = (path) => readFileSync(join(REPOSITORY, path), "utf8");
const BLOCKS = [...read("docs/other-clusters.md").matchAll(/```sh\n([^]*?)\n```/g)].map(([, block]) => block);
const block = (word) => BLOCKS.find((each) => each.includes(word));
const VISITOR = parse(read("examples/other-cluster/pod.yaml"));
const LONG_MS = 120_000;

let directory, network, control, node, agent, env;

const sh = (script, stdin?) => control.run(["sh", "-ec", script], { env, cwd: directory, stdin });
const get = async (what) => JSON.parse(await sh(`kubectl get ${what} -o json`));
const create = (object) => sh("kubectl create -f -", JSON.stringify(object));
const ready = (name) => until(async () => isPodReady(await get(`pod/${name}`)), LONG_MS);
const eventOf = (name, pattern) =>
  until(async () => expect(await sh(`kubectl events --for pod/${name}`)).toMatch(pattern));
const spawn = (host, command) => host.spawn(["sh", "-ec", `exec ${command}`], { env, cwd: directory });
const aPod = (name, spec = {}, container = {}) => ({
  ...VISITOR,
  metadata: { name, labels: { app: name } },
  spec: { ...VISITOR.spec, containers: [{ ...VISITOR.spec.containers[0], ...container }], ...spec },
});

async function startAgent(flags = "") {
  await agent?.stop();
  agent = spawn(node, `${block("reddwarf agent")} --dns-upstream none ${flags}`);
  await agent.printed(/the node is ready/);
}

function useCluster(options) {
  beforeAll(async () => {
    directory = scratchDirectory();
    network = await TestNetwork.start();
    [control, node] = [await network.addHost("control"), await network.addHost("zone-1")];
    mkdirSync(join(directory, "bin"));
    symlinkSync(built("cli")[1], join(directory, "bin", "reddwarf"));
    symlinkSync(join(REPOSITORY, "examples"), join(directory, "examples"));
    env = {
      PATH: [join(directory, "bin"), dirname(findProgram("kubectl")), process.env.PATH, "/usr/sbin"].join(
        ":",
      ),
      HOME: directory,
      KUBECONFIG: await startKubeadmCluster(control, directory, options),
      REDDWARF_DATA_DIR: join(directory, "data"),
      REDDWARF_SETTINGS: "/dev/null",
    };
    await sh(
      "kubectl --kubeconfig etc/kubernetes/super-admin.conf wait --for create clusterrolebinding/kubeadm:cluster-admins",
    );
    await sh(block("kubeadm token create"));
  });
  afterAll(async () => {
    await agent?.stop();
    if (env) await node.run(["sh", "-ec", "reddwarf reset --yes"], { env });
    await network.stop();
    rmSync(directory, { recursive: true });
    agent = env = undefined;
  });
}

describeWith(NEEDS, "in a cluster as kubeadm makes it", () => {
  useCluster({ podSubnet: "10.244.0.0/16" });

  test("a label that a node may not give itself stops the agent, with its name", async () => {
    const refused = spawn(node, `${block("reddwarf agent")} --node-labels node-role.kubernetes.io/worker=`);
    const { code, stderr } = await refused.finished;
    expect(stderr).toMatch(/refuses the node zone-1: .*not allowed to set .*node-role.kubernetes.io\/worker/);
    expect(code).toBe(1);
  });

  test("the agent registers under a certificate of its own, with its brands and the taint", async () => {
    await startAgent();
    await until(async () =>
      expect((await get("node/zone-1")).spec.taints).toEqual([
        { key: "reddwarf.io/agent", effect: "NoSchedule" },
      ]),
    );
    const { labels } = (await get("node/zone-1")).metadata;
    expect(labels["brand.reddwarf.io/lx"]).toBe("true");
    expect(Object.keys(labels)).not.toContain("reddwarf.io/zone-brands");
    expect((await get("csr")).items).toMatchObject([
      {
        spec: { username: expect.stringMatching(/^system:bootstrap:/) },
        status: { conditions: [{ reason: "AutoApproved" }] },
      },
    ]);
  });

  test("the stock scheduler keeps a pod away unless it tolerates the taint, and logs and exec work", async () => {
    await create(aPod("stranger", { tolerations: [] }));
    await eventOf("stranger", /FailedScheduling.*untolerated taint/);
    expect(await sh(block("pod.yaml"))).toMatch(/Hello from visitor\nLinux visitor /);
    await eventOf("visitor", /Started/);
  });

  test.each(["true", "false"])(
    "exec takes input and gives its exit code, with WebSockets %s",
    async (value) => {
      const exec = `KUBECTL_REMOTE_COMMAND_WEBSOCKETS=${value} kubectl exec -i visitor -- sh -c 'cat; exit 7'`;
      expect(await sh(`${exec} || echo " $?"`, "heard")).toBe("heard 7\n");
    },
  );

  test("without the binding the node says once what it lacks, and a pod gets the host's name servers", async () => {
    await eventOf("visitor", /MissingClusterDNS.*may not watch EndpointSlices/);
    expect(await sh("kubectl exec visitor -- cat /etc/resolv.conf")).not.toContain("cluster.local");
    const warnings = (agent.stdout + agent.stderr)
      .split("\n")
      .filter((line) => /"level":"(warn|error)"/.test(line));
    expect(warnings.filter((line) => !/waiting for the node's|no pod range yet/.test(line))).toEqual([
      expect.stringContaining(block("clusterrolebinding")),
    ]);
  });

  test("a pod gets its Secret and follows its ConfigMap, which the node may read only for it", async () => {
    await sh(
      "kubectl create secret generic s --from-literal k=hush; kubectl create configmap c --from-literal k=one",
    );
    const container = {
      env: [{ name: "SECRET", valueFrom: { secretKeyRef: { name: "s", key: "k" } } }],
      volumeMounts: [{ name: "c", mountPath: "/c" }],
    };
    await create(aPod("reader", { volumes: [{ name: "c", configMap: { name: "c" } }] }, container));
    await ready("reader");
    await sh(`kubectl patch configmap c --patch '{"data": {"k": "two"}}'`);
    await until(async () =>
      expect(await sh("kubectl exec reader -- sh -c 'echo $SECRET $(cat /c/k)'")).toBe("hush two\n"),
    );
  });

  test("our scheduler places a pod with the example's rights, and a port is forwarded to it", async () => {
    const [define] = block("kubeadm token create").split(/^kubeconfig_with "/m);
    const [prepare, start] = block("scheduler.yaml").split(/^(?=reddwarf )/m);
    await sh(define + prepare);
    const scheduler = spawn(control, start);
    const command = ["sh", "-c", "cd /tmp; echo served >index.html; exec python3 -m http.server 80"];
    const readinessProbe = { tcpSocket: { port: 80 }, periodSeconds: 1 };
    await create(
      aPod(
        "web",
        { schedulerName: "reddwarf", terminationGracePeriodSeconds: 1 },
        { command, readinessProbe },
      ),
    );
    await ready("web");
    await until(async () =>
      expect(
        (await get("events --field-selector involvedObject.name=web,reason=Scheduled")).items,
      ).toMatchObject([{ source: { component: "reddwarf" } }]),
    );
    const forward = spawn(control, "kubectl port-forward web 8080:80");
    await forward.printed(/Forwarding from 127/);
    expect(await sh("curl -sS 127.0.0.1:8080")).toBe("served\n");
    await forward.stop();
    const { stdout, stderr } = await scheduler.stop();
    expect(stdout + stderr).not.toMatch(/"(warn|error)"|forbidden/);
  });

  test("with the binding, and after the token has gone, pods reach a Service by name and the API", async () => {
    await sh(block("clusterrolebinding"));
    await sh("kubectl -n kube-system delete secrets --field-selector type=bootstrap.kubernetes.io/token");
    await sh("kubectl expose pod web --port 80; kubectl create service clusterip empty --tcp 80");
    await startAgent();
    const inPod = (script) => sh("kubectl exec -i visitor -- sh -e", script);
    await until(async () => expect(await inPod("curl -sS -m 2 web")).toBe("served\n"));
    const whoAmI = `cd /var/run/secrets/kubernetes.io/serviceaccount
      curl -sS --cacert ca.crt -H "Authorization: Bearer $(cat token)" --json {} \\
        https://kubernetes.default.svc/apis/authentication.k8s.io/v1/selfsubjectreviews`;
    expect(JSON.parse(await inPod(whoAmI)).status.userInfo.username).toBe(
      "system:serviceaccount:default:default",
    );
    expect((await get("pod/visitor")).status.containerStatuses[0].restartCount).toBe(0);
  });

  test("a node that was given up for silent comes back with its pods, and nothing stays Unknown", async () => {
    await agent.stop();
    await until(async () => !isPodReady(await get("pod/visitor")), LONG_MS);
    expect(isConditionTrue((await get("node/zone-1")).status.conditions, "Ready")).toBe(false);
    await startAgent("--cluster-dns 10.96.0.10");
    await ready("visitor");
    expect((await get("node/zone-1")).status.conditions).toMatchObject([{ type: "Ready", status: "True" }]);
  });

  test("--cluster-dns names a new pod's server", async () => {
    await create(aPod("asker"));
    await ready("asker");
    expect(await sh("kubectl exec asker -- cat /etc/resolv.conf")).toMatch(
      /^nameserver 10.96.0.10\nsearch default.svc.cluster.local /,
    );
  });

  test("a drain deletes the pods", async () => {
    await sh("kubectl drain zone-1 --force --timeout 60s");
    expect((await get("pods")).items.map(({ metadata }) => metadata.name)).toEqual(["stranger"]);
  });
});

describeWith(NEEDS, "in a cluster that assigns no pod ranges and checks kubelets' certificates", () => {
  useCluster({ apiServerFlags: { "kubelet-certificate-authority": "/etc/kubernetes/pki/ca.crt" } });

  test("without the taint any pod is placed, and it waits until the node is given a range", async () => {
    await startAgent("--register-with-taints none --rotate-server-certificates");
    await create(aPod("plain", { tolerations: [] }));
    await eventOf("plain", /NetworkNotReady.*spec.podCIDR/);
    await sh(block("podCIDR"));
    await ready("plain");
    expect((await get("pod/plain")).status.podIP).toMatch(/^10\.250\.0\./);
  });

  test("logs work once the serving certificate is approved, and a restart asks for no other", async () => {
    await expect(sh("kubectl logs plain")).rejects.toThrow(/x509/);
    const [, approval] = await agent.printed(/serving certificate: (kubectl certificate approve [\w-]+)/);
    await sh(approval);
    await agent.printed(/has signed/);
    expect(await sh("kubectl logs plain")).toBe("Hello from plain\n");
    await startAgent("--rotate-server-certificates");
    expect(await sh("kubectl logs plain")).toBe("Hello from plain\n");
    expect((await get("csr")).items).toHaveLength(2);
    expect(agent.stdout + agent.stderr).not.toContain("starts afresh");
  });
});
