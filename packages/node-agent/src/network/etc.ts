import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join, posix } from "node:path";
import { allContainers, type Pod } from "@reddwarf/core";
import type { Provision, ProvisionHost } from "../pods/provisions";
import type { SandboxSpec } from "../runtimes/runtime";
import { hostsFile, parseResolver, type Resolver, resolverFile, withoutLoopback } from "./name-files";

/** Where systemd-resolved names the servers behind its own, which is on the loopback. */
const UPSTREAM_RESOLVER = "/run/systemd/resolve/resolv.conf";

const FILES: Readonly<Record<string, (pod: Pod, sandbox: SandboxSpec) => string>> = {
  hostname: (_, { hostname }) => `${hostname}\n`,
  hosts: (pod, sandbox) => hostsFile(pod, sandbox, () => readIfPresent("/etc/hosts")),
  "resolv.conf": (pod, sandbox) => resolverFile(pod, hostResolver(sandbox)),
};

/** Gives each pod the files in /etc that say who it is and how it finds others. Its containers share them. */
export function openEtcFiles({ directory, runtime }: ProvisionHost): Promise<Provision> {
  if (!runtime.features.has("isolation")) return Promise.resolve(NO_FILES);
  const parent = join(directory, "network", "etc");
  const release = (uid: string) => rm(join(parent, uid), { recursive: true, force: true });
  mkdirSync(parent, { recursive: true });

  return Promise.resolve({
    prepare({ metadata: { uid } }) {
      mkdirSync(join(parent, uid), { recursive: true });
      return Promise.resolve({ mounts: [{ source: join(parent, uid), readOnly: false }] });
    },
    attach(pod, { spec, recovered }) {
      for (const [name, text] of Object.entries(FILES)) {
        const path = join(parent, spec.uid, name);
        // Its containers may have changed it since.
        if (recovered.length > 0 && existsSync(path)) continue;
        writeFileSync(path, text(pod, spec));
        chmodSync(path, 0o644);
      }
      return Promise.resolve();
    },
    mountsFor({ metadata, spec }, { identity }) {
      const container = allContainers(spec).find(({ name }) => name === identity.name);
      const readOnly = container?.securityContext?.readOnlyRootFilesystem ?? false;
      const taken = container?.volumeMounts?.map(({ mountPath }) => posix.resolve("/", mountPath)) ?? [];
      const mounts = Object.keys(FILES).map((name) => ({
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

function hostResolver({ network }: SandboxSpec): Resolver {
  const own = parseResolver(readIfPresent("/etc/resolv.conf"));
  if (network.kind === "host") return own;
  const reachable = withoutLoopback(own);
  if (reachable.nameservers.length > 0) return reachable;
  const { nameservers } = withoutLoopback(parseResolver(readIfPresent(UPSTREAM_RESOLVER)));
  return { ...own, nameservers };
}

function readIfPresent(path: string): string {
  return existsSync(path) ? readFileSync(path, "utf8") : "";
}
