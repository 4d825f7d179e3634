import { chmodSync, existsSync, lstatSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join, posix } from "node:path";
import { allContainers, type Pod, Pods } from "@reddwarf/core";
import { ClusterDns } from "../dns/cluster-dns";
import { DEFAULT_CLUSTER_DOMAIN } from "../dns/flags";
import { hostResolver, hostResolverFromOutside, readIfPresent } from "../dns/host-resolver";
import type { Provision, ProvisionApi, ProvisionHost } from "../pods/provisions";
import { WaitingError } from "../pods/state";
import type { SandboxSpec } from "../runtimes/runtime";
import {
  clusterResolver,
  fullNameOf,
  hostsFile,
  type Resolver,
  resolverFile,
  wantsClusterDns,
} from "./name-files";

const FILES = ["hostname", "hosts", "resolv.conf"] as const;
/** Linux's limit. */
const HOSTNAME_LENGTH_MAX = 64;

/** Gives each pod the files in /etc that say who it is and how it finds others. Its containers share them. */
export function openEtcFiles({ directory, runtime }: ProvisionHost, api?: ProvisionApi): Promise<Provision> {
  if (!runtime.features.has("isolation")) return Promise.resolve(NO_FILES);
  const parent = join(directory, "network", "etc");
  const release = (uid: string) => rm(join(parent, uid), { recursive: true, force: true });
  const domain = api?.dns.clusterDomain ?? DEFAULT_CLUSTER_DOMAIN;
  const resolverFor = resolvers(domain, api);
  mkdirSync(parent, { recursive: true });

  return Promise.resolve({
    prepare(pod) {
      const source = join(parent, pod.metadata.uid);
      mkdirSync(source, { recursive: true });
      return Promise.resolve({ mounts: [{ source, readOnly: false }], ...fullHostname(pod, domain) });
    },
    async attach(pod, { spec, recovered }) {
      const host = spec.network.kind === "host" ? hostResolver() : hostResolverFromOutside();
      const texts = {
        hostname: `${spec.hostname}\n`,
        hosts: hostsFile(pod, spec, () => readIfPresent("/etc/hosts"), domain),
        "resolv.conf": resolverFile(pod, await resolverFor(pod, spec, host)),
      };
      for (const name of FILES) {
        const path = join(parent, spec.uid, name);
        const lacksClusterDns = name === "resolv.conf" && holds(path, resolverFile(pod, host));
        // Its containers may have changed it since.
        if (recovered.length > 0 && existsSync(path) && !lacksClusterDns) continue;
        writeFileSync(path, texts[name]);
        chmodSync(path, 0o644);
      }
    },
    mountsFor({ metadata, spec }, { identity }) {
      const container = allContainers(spec).find(({ name }) => name === identity.name);
      const readOnly = container?.securityContext?.readOnlyRootFilesystem ?? false;
      const taken = container?.volumeMounts?.map(({ mountPath }) => posix.resolve("/", mountPath)) ?? [];
      const mounts = FILES.map((name) => ({
        source: join(parent, metadata.uid, name),
        target: `/etc/${name}`,
        readOnly,
      }));
      return Promise.resolve(mounts.filter(({ target }) => !taken.includes(target)));
    },
    release,
    async releaseAllBut(uids) {
      await Promise.all(
        readdirSync(parent)
          .filter((uid) => !uids.has(uid))
          .map(release),
      );
    },
  });
}

const NO_FILES: Provision = {
  prepare: () => Promise.resolve({}),
  release: () => Promise.resolve(),
  releaseAllBut: () => Promise.resolve(),
};

/** A pod may have made the file huge, or a link. */
function holds(path: string, text: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats?.isFile() === true && stats.size === Buffer.byteLength(text) && readIfPresent(path) === text;
}

function fullHostname(pod: Pod, domain: string): { hostname?: string } {
  const hostname = pod.spec.setHostnameAsFQDN && fullNameOf(pod, domain);
  if (!hostname) return {};
  if (hostname.length <= HOSTNAME_LENGTH_MAX) return { hostname };
  throw new WaitingError(
    "FailedCreatePodSandBox",
    `setHostnameAsFQDN gives ${hostname}, but a host name has at most ${HOSTNAME_LENGTH_MAX} characters`,
  );
}

/** Starts the node's name server for the pods that want it, unless others were named. Where there is none, they get the host's settings. */
function resolvers(
  domain: string,
  api?: ProvisionApi,
): (pod: Pod, sandbox: SandboxSpec, host: Resolver) => Promise<Resolver> {
  const given = api?.dns.clusterDns;
  const dns = !given && api?.podNetwork === "bridge" ? new ClusterDns(api) : undefined;
  return async (pod, { network }, host) => {
    if (!wantsClusterDns(pod) || network.kind === "loopback") return host;
    if (given) return clusterResolver(pod, { nameservers: given, domain }, host);
    if (!dns) return host;
    const state = await dns.start();
    if ("address" in state) return clusterResolver(pod, { nameservers: [state.address], domain }, host);
    const message = `The node has no cluster DNS, so a new pod gets the host's name servers: ${state.problem}`;
    api?.events.record(Pods, pod, { type: "Warning", reason: "MissingClusterDNS", message });
    return host;
  };
}
