import { type Pod, podRequests, zoneCapsOf, zoneSwapOf } from "@reddwarf/core";
import { shortNameOf } from "../network/name-files";
import type { Sandbox, SandboxSpec } from "../runtimes/runtime";
import type { PodContext } from "./context";

/** Has the provisions prepare what the pod needs on the host, and describes its sandbox. */
export async function prepareSandbox(
  pod: Pod,
  context: PodContext,
  brand: string,
  signal: AbortSignal,
): Promise<SandboxSpec> {
  let spec = bareSpec(pod, brand, context);
  for (const provision of context.provisions) {
    const { mounts = [], ...rest } = await provision.prepare(pod, signal);
    spec = { ...spec, ...rest, mounts: [...spec.mounts, ...mounts] };
  }
  return spec;
}

export function podIpOf(
  { spec: { network } }: Sandbox,
  { node }: { node: { address: string } },
): string | undefined {
  if (network.kind === "loopback") return undefined;
  return network.kind === "host" ? node.address : network.address;
}

function bareSpec(pod: Pod, brand: string, { node, runtime }: PodContext): SandboxSpec {
  const { spec, metadata } = pod;
  const { uid, name, namespace = "default" } = metadata;
  const sysctls = spec.securityContext?.sysctls ?? [];
  return {
    uid,
    namespace,
    name,
    hostname: spec.hostNetwork ? node.name.slice(0, 63) : shortNameOf(pod),
    brand,
    caps: zoneCapsOf(spec),
    swapBytes: zoneSwapOf(spec),
    cpuRequestMillis: podRequests(spec).cpuMillis,
    processesMax: node.podMaxPids,
    network: { kind: spec.hostNetwork || !runtime.features.has("network") ? "host" : "loopback" },
    mounts: [],
    processNamespace: spec.hostPID ? "host" : spec.shareProcessNamespace ? "pod" : "container",
    hostIpc: spec.hostIPC ?? false,
    sysctls: Object.fromEntries(sysctls.map(({ name, value }) => [name.replaceAll("/", "."), value])),
  };
}
