// A control plane with the keys, flags and roles that kubeadm gives one. Its programs run as processes, with no kubelet.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type TestHost, until } from "@reddwarf/testing";
import { parse } from "yaml";

const START_MS_MAX = 180_000;

export const KUBEADM_NEEDS = [
  "root",
  "kubeadm",
  "kubectl",
  "etcd",
  "kube-apiserver",
  "kube-controller-manager",
  "kube-scheduler",
];

interface Options {
  /** Without it the cluster assigns no pod ranges. */
  readonly podSubnet?: string;
  readonly apiServerFlags?: Record<string, string>;
}

/** All its files go under `root`, and `host.stop` ends it. Resolves with the admin's kubeconfig. */
export async function startKubeadmCluster(host: TestHost, root: string, options: Options): Promise<string> {
  const [etcdVersion] = /\d+\.\d+\.\d+/.exec(await host.run(["etcd", "--version"]));
  writeFileSync(join(root, "kubeadm.yaml"), configuration(host, etcdVersion, options));
  const phase = (...name: string[]) =>
    host.run(["kubeadm", "--rootfs", root, "init", "phase", ...name, "--config", "/kubeadm.yaml"]);
  for (const name of ["certs", "kubeconfig", "control-plane"]) await phase(name, "all");
  await phase("etcd", "local");

  const manifests = join(root, "etc/kubernetes/manifests");
  const programs = readdirSync(manifests).map((name) => {
    const [{ command }] = parse(readFileSync(join(manifests, name), "utf8")).spec.containers;
    const flags = name.includes("controller-manager") ? ["--flex-volume-plugin-dir=/var/plugins"] : [];
    return host.spawn([...command, ...flags].map((word) => word.replace(/=(?=\/(etc|var)\/)/, `=${root}`)));
  });
  const superAdmin = [
    "--kubeconfig",
    join(root, "etc/kubernetes/super-admin.conf"),
    "--cache-dir",
    join(root, "cache"),
  ];
  const ended = () => programs.find(({ isRunning }) => !isRunning);
  await until(
    () => ended() ?? host.run(["kubectl", ...superAdmin, "get", "serviceaccount", "default"]),
    START_MS_MAX,
  );
  if (ended()) throw new Error(`${ended().child.spawnargs[2]} ended:\n${ended().stderr}`);
  await phase("bootstrap-token");
  return join(root, "etc/kubernetes/admin.conf");
}

function configuration(
  { name, address }: TestHost,
  etcdVersion: string,
  { podSubnet, apiServerFlags = {} }: Options,
): string {
  const documents = [
    {
      kind: "InitConfiguration",
      localAPIEndpoint: { advertiseAddress: address },
      nodeRegistration: { name, criSocket: "unix:///none" },
    },
    {
      kind: "ClusterConfiguration",
      // Without a version kubeadm would ask the internet for one.
      kubernetesVersion: "v1.34.0",
      // Its flags depend on this.
      etcd: { local: { imageTag: `${etcdVersion}-0` } },
      networking: { podSubnet },
      apiServer: { extraArgs: Object.entries(apiServerFlags).map(([name, value]) => ({ name, value })) },
      controllerManager: { extraArgs: [{ name: "node-monitor-grace-period", value: "20s" }] },
    },
  ];
  return documents
    .map((each) => JSON.stringify({ apiVersion: "kubeadm.k8s.io/v1beta4", ...each }))
    .join("\n---\n");
}
