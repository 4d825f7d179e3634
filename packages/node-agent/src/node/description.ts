import { statfs } from "node:fs/promises";
import os from "node:os";
import {
  BRAND_LABEL_PREFIX,
  BRANDS_LABEL,
  HOSTNAME_LABEL,
  KUBERNETES_VERSION,
  type NodeStatus,
  type NodeSystemInfo,
  ResourceQuantities,
  SERVING_CERTIFICATE_ANNOTATION,
  type Taint,
} from "@reddwarf/core";
import { readFileIfPresent, UserError } from "@reddwarf/daemon";
import type { AgentFlags } from "../flags";
import { hostPlatforms } from "../images/platform";
import type { Runtime } from "../runtimes/runtime";
import type { Cluster } from "./cluster";

export const RUNTIME_LABEL = "reddwarf.io/runtime";
/** Another cluster's scheduler knows no brands, and its pods expect a kubelet. So each has to ask for this node. */
const FOREIGN_TAINT: Taint = { key: "reddwarf.io/agent", effect: "NoSchedule" };

const HOST_ARCHITECTURE = hostPlatforms()[0]?.architecture ?? process.arch;
export const HOST_OS = process.platform === "sunos" ? "illumos" : process.platform;

/** What this agent says of its node. */
export interface NodeDescription {
  readonly name: string;
  readonly address: string;
  readonly brands: readonly string[];
  readonly allocatable: ResourceQuantities;
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
  readonly status: NodeStatus;
}

interface NodeFacts extends Omit<AgentFlags, "runtime"> {
  readonly directory: string;
  readonly cluster: Cluster;
  readonly runtime: Runtime;
  readonly brands: readonly string[];
  readonly address: string;
  readonly server: { readonly port: number; readonly certificate: string };
}

export async function describeNode(facts: NodeFacts): Promise<NodeDescription> {
  const { nodeName: name, address, brands, runtime, server, cluster } = facts;
  const capacity = await measureCapacity(facts);
  const allocatable = withoutReserved(capacity, facts);
  return {
    name,
    address,
    brands,
    allocatable,
    labels: {
      [HOSTNAME_LABEL]: name.slice(0, 63).replace(/[^a-z0-9]+$/, ""),
      "kubernetes.io/os": HOST_OS,
      "kubernetes.io/arch": HOST_ARCHITECTURE,
      ...facts.nodeLabels,
      [RUNTIME_LABEL]: runtime.name,
      // Kubernetes takes no comma in a label's value. The label of each brand says the same.
      ...(!cluster.isForeign && { [BRANDS_LABEL]: brands.join() }),
      ...Object.fromEntries(brands.map((brand) => [BRAND_LABEL_PREFIX + brand, "true"])),
    },
    annotations: { [SERVING_CERTIFICATE_ANNOTATION]: server.certificate },
    taints: facts.registerWithTaints ?? (cluster.isForeign ? [FOREIGN_TAINT] : []),
    status: {
      capacity: capacity.toResourceList(),
      allocatable: allocatable.toResourceList(),
      addresses: [
        { type: "InternalIP", address },
        { type: "Hostname", address: name },
      ],
      daemonEndpoints: { kubeletEndpoint: { Port: server.port } },
      nodeInfo: await systemInfo(runtime),
    },
  };
}

async function measureCapacity({ directory, maxPods }: NodeFacts): Promise<ResourceQuantities> {
  const { blocks, bsize } = await statfs(directory);
  return ResourceQuantities.from({
    cpu: os.availableParallelism(),
    memory: os.totalmem(),
    "ephemeral-storage": blocks * bsize,
    pods: maxPods,
  });
}

function withoutReserved(capacity: ResourceQuantities, flags: NodeFacts): ResourceQuantities {
  const reserved = { cpu: flags.systemReservedCpu, memory: flags.systemReservedMemory };
  const allocatable = capacity.minus(ResourceQuantities.from(reserved));
  for (const [resource, amount] of Object.entries(reserved)) {
    if (allocatable.get(resource) > 0) continue;
    const total = capacity.toResourceList()[resource] ?? "";
    throw new UserError(`--system-reserved-${resource} ${amount} leaves nothing of this host's ${total}`);
  }
  return allocatable;
}

async function systemInfo(runtime: Runtime): Promise<NodeSystemInfo> {
  const read = async (path: string) => (await readFileIfPresent(path))?.trim() ?? "";
  return {
    machineID: await read("/etc/machine-id"),
    systemUUID: "",
    bootID: await read("/proc/sys/kernel/random/boot_id"),
    kernelVersion: os.release(),
    osImage: /^PRETTY_NAME="?([^"\n]*)/m.exec(await read("/etc/os-release"))?.[1] ?? os.type(),
    containerRuntimeVersion: `${runtime.name}://${runtime.version}`,
    kubeletVersion: KUBERNETES_VERSION.gitVersion,
    kubeProxyVersion: "",
    operatingSystem: HOST_OS,
    architecture: HOST_ARCHITECTURE,
  };
}
