// How a program finds its cluster when nobody names one.
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { type ClientConfig, KubeconfigError, loadKubeconfig } from "./kubeconfig";

const ACCOUNT_DIRECTORY = "/var/run/secrets/kubernetes.io/serviceaccount";

/** The first file in `KUBECONFIG`; else, in a pod, its ServiceAccount; else `~/.kube/config`. */
export function findConfig(env: NodeJS.ProcessEnv = process.env): Promise<ClientConfig> {
  const named = env.KUBECONFIG?.split(delimiter).find(Boolean);
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = "443" } = env;
  if (named === undefined && host) return podConfig(host.includes(":") ? `[${host}]` : host, port);
  return loadKubeconfig(named ?? join(homedir(), ".kube", "config"));
}

async function podConfig(host: string, port: string): Promise<ClientConfig> {
  const read = (name: string) => readFile(join(ACCOUNT_DIRECTORY, name), "utf8");
  const [ca, token, namespace] = await Promise.all([read("ca.crt"), read("token"), read("namespace")]).catch(
    (cause: unknown) => {
      throw new KubeconfigError(`this pod has no ServiceAccount token: ${(cause as Error).message}`, {
        cause,
      });
    },
  );
  const tokenFile = join(ACCOUNT_DIRECTORY, "token");
  return {
    server: `https://${host}:${port}`,
    ca,
    token: token.trim(),
    tokenFile,
    namespace: namespace.trim(),
  };
}
