// The two servers: a Reddwarf of this test file's own, and the peer, a real Kubernetes.
import { type ClientConfig, loadKubeconfig } from "@reddwarf/client";
import { StorageClasses } from "@reddwarf/core";
import { rawRequest, TestCluster, until } from "@reddwarf/testing";

export const SEED = Number(process.env.REDDWARF_SEED ?? 1);

export interface Servers {
  ours: ClientConfig;
  peer: ClientConfig;
  /** Is on both, and is removed after the file's last test. */
  readonly namespace: string;
}

export async function loadPeer(): Promise<ClientConfig> {
  const kubeconfig = process.env.REDDWARF_PEER_KUBECONFIG;
  if (!kubeconfig) throw new Error("REDDWARF_PEER_KUBECONFIG is not set: run scripts/compare");
  const peer = await loadKubeconfig(kubeconfig);
  if (!/^(127(\.\d+){3}|\[::1\]|localhost)$/.test(new URL(peer.server).hostname))
    throw new Error(
      `${peer.server} is not on loopback. Compare only with a cluster that you can throw away.`,
    );
  return peer;
}

/** Registers the hooks that start and stop them. What it returns is filled in before the first test. */
export function useServers({ controllers = true } = {}): Servers {
  const servers = { namespace: `compare-${Date.now().toString(36)}` } as Servers;
  const path = `/api/v1/namespaces/${servers.namespace}`;
  let cluster: TestCluster | undefined;

  beforeAll(async () => {
    servers.peer = await loadPeer();
    cluster = await TestCluster.start();
    servers.ours = cluster.config;
    // Kubernetes comes without a StorageClass.
    await cluster.client.delete(StorageClasses, { name: "local" });
    if (controllers) await cluster.startDaemon("controller");
    await onBoth(servers, (server) => createNamespace(server, { name: servers.namespace }));
  });

  afterAll(async () => {
    await cluster?.stop();
    if (servers.peer) await rawRequest(servers.peer, "DELETE", path);
  });
  return servers;
}

export function onBoth<T>({ ours, peer }: Servers, action: (server: ClientConfig) => Promise<T>) {
  return Promise.all([action(ours), action(peer)]);
}

/** With the ServiceAccount without which Kubernetes admits no pod. */
export async function createNamespace(server: ClientConfig, metadata: { name: string; labels?: object }) {
  await rawRequest(server, "POST", "/api/v1/namespaces", { body: { metadata } });
  const accounts = `/api/v1/namespaces/${metadata.name}/serviceaccounts`;
  await rawRequest(server, "POST", accounts, { body: { metadata: { name: "default" } } });
  await until(async () => (await rawRequest(server, "GET", `${accounts}/default`)).code === 200);
}
