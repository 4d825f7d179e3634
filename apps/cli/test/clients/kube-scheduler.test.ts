import { readFileSync } from "node:fs";
import { describeWith, findProgram, run, until } from "@reddwarf/testing";
import { useCluster } from "./fixture";

describeWith(["kube-scheduler", "kubectl", "openssl"], "Kubernetes' own scheduler, in place of ours", () => {
  const world = useCluster({ daemons: ["controller"], nodes: ["one", "two"] });
  let scheduler, kubectl;

  /** The way of docs/security.md: a signing request, which an administrator approves. */
  async function certify(user) {
    const keyFile = world.write("user.key", "");
    const { stdout: request } = await run([
      ...[findProgram("openssl"), "req", "-new", "-nodes", "-newkey", "ec"],
      ...["-pkeyopt", "ec_paramgen_curve:P-256", "-subj", `/CN=${user}`, "-keyout", keyFile],
    ]);
    const stdin = JSON.stringify({
      apiVersion: "certificates.k8s.io/v1",
      kind: "CertificateSigningRequest",
      metadata: { name: "user" },
      spec: {
        signerName: "kubernetes.io/kube-apiserver-client",
        usages: ["client auth"],
        request: btoa(request),
      },
    });
    await kubectl("create -f -", { stdin });
    await kubectl("certificate approve user");
    return world.kubeconfigFor("user", {
      "client-certificate-data": await until(
        async () => (await kubectl.json("get csr user")).status.certificate ?? null,
      ),
      "client-key-data": readFileSync(keyFile, "base64"),
    });
  }

  beforeAll(async () => {
    ({ kubectl } = await world.enter());
    const kubeconfig = await certify("system:kube-scheduler");
    scheduler = world.cluster.spawn([
      findProgram("kube-scheduler"),
      "--kubeconfig",
      kubeconfig,
      "--secure-port=0",
    ]);
    await scheduler.printed(/successfully acquired lease/i);
  });

  const runPod = (name, spec) =>
    kubectl(["run", name, "--image=web", `--overrides=${JSON.stringify({ spec })}`]);

  test("binds a Deployment's pods, which then run", async () => {
    await kubectl("create deployment web --image=web --replicas=4");
    await kubectl("rollout status deployment/web");
    const { items } = await kubectl.json("get pods -l app=web");
    expect(new Set(items.map(({ spec }) => spec.nodeName))).toEqual(new Set(["one", "two"]));
    await until(async () => expect(await kubectl("events")).toMatch(/Scheduled .* Successfully assigned/));
  });

  test("says why a pod waits, and binds it once a node fits", async () => {
    await runPod("picky", { nodeSelector: { disk: "fast" } });
    await kubectl("wait pod/picky --for=condition=PodScheduled=False");
    await until(async () =>
      expect(await kubectl("describe pod picky")).toMatch(/FailedScheduling .* 0\/2 nodes/),
    );
    await kubectl("label node two disk=fast");
    await kubectl("wait pod/picky --for=jsonpath={.spec.nodeName}=two");
  });

  test("preempts a pod of lower priority", async () => {
    const containers = [{ name: "web", image: "web", ports: [{ containerPort: 80, hostPort: 8080 }] }];
    const spec = { nodeSelector: { "kubernetes.io/hostname": "one" }, containers };
    await kubectl("create priorityclass urgent --value=100");
    await runPod("low", spec);
    await kubectl("wait pod/low --for=condition=Ready");
    await runPod("high", { ...spec, priorityClassName: "urgent" });
    await kubectl("wait pod/high --for=condition=Ready");
    expect(await kubectl("get pod low --ignore-not-found")).toBe("");
  });

  test("has logged no error and no warning", () => {
    expect(scheduler.isRunning).toBe(true);
    expect(scheduler.stderr.match(/^[EWF]\d{4} .*/gm)).toBeNull();
  });
});
