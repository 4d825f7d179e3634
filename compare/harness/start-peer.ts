// Jest's global setup: checks the peer that was named, or else starts one.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram, freePort, Program, rawRequest, scratchDirectory, until } from "@reddwarf/testing";
import { loadPeer } from "./servers";

const START_MS_MAX = 180_000;

function writeCredentials(directory: string, server: string): void {
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const kubeconfig = {
    "current-context": "peer",
    contexts: [{ name: "peer", context: { cluster: "peer", user: "admin" } }],
    clusters: [
      { name: "peer", cluster: { server, "certificate-authority": join(directory, "apiserver.crt") } },
    ],
    users: [{ name: "admin", user: { token } }],
  };
  writeFileSync(join(directory, "kubeconfig"), JSON.stringify(kubeconfig));
  writeFileSync(join(directory, "tokens.csv"), `${token},admin,admin,system:masters\n`);
  writeFileSync(join(directory, "accounts.key"), privateKey.export({ type: "sec1", format: "pem" }));
}

/** Each program's flags, and the path that the API server answers once that program is at work. */
async function controlPlane(port: number) {
  const store = `http://127.0.0.1:${await freePort()}`;
  return [
    {
      name: "etcd",
      flags: {
        "listen-client-urls": store,
        "advertise-client-urls": store,
        "listen-peer-urls": `http://127.0.0.1:${await freePort()}`,
        "unsafe-no-fsync": true,
      },
    },
    {
      name: "kube-apiserver",
      sign: "/readyz",
      flags: {
        "etcd-servers": store,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "secure-port": port,
        "cert-dir": ".",
        "token-auth-file": "tokens.csv",
        "authorization-mode": "RBAC",
        "allow-privileged": true,
        "service-account-key-file": "accounts.key",
        "service-account-signing-key-file": "accounts.key",
        "service-account-issuer": "https://kubernetes.default.svc",
        "service-cluster-ip-range": "10.96.0.0/16",
      },
    },
    {
      name: "kube-controller-manager",
      sign: "/api/v1/namespaces/default/serviceaccounts/default",
      flags: {
        kubeconfig: "kubeconfig",
        "leader-elect": false,
        "secure-port": 0,
        "kube-api-qps": 500,
        controllers: "*,-node-lifecycle-controller",
      },
    },
  ];
}

export default async function startPeer(): Promise<void> {
  if (process.env.REDDWARF_PEER_KUBECONFIG) return void (await loadPeer());
  const [cwd, port] = [scratchDirectory(), await freePort()];
  const programs: Program[] = [];
  process.once("exit", () => {
    for (const { child } of programs) child.kill("SIGKILL");
    rmSync(cwd, { recursive: true, force: true, maxRetries: 5 });
  });
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
  writeCredentials(cwd, `https://127.0.0.1:${port}`);
  process.env.REDDWARF_PEER_KUBECONFIG = join(cwd, "kubeconfig");

  for (const { name, flags, sign } of await controlPlane(port)) {
    const path = findProgram(name);
    if (!path) throw new Error(`${name} is not on PATH. Install it, or name a cluster with --kubeconfig.`);
    programs.push(
      new Program([path, ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`)], { cwd }),
    );
    const ended = () => programs.find(({ isRunning }) => !isRunning);
    if (sign)
      await until(
        async () => ended() ?? (await rawRequest(await loadPeer(), "GET", sign)).code === 200,
        START_MS_MAX,
      );
    if (ended()) throw new Error(`${ended().child.spawnfile} ended:\n${ended().stderr}`);
  }
}
