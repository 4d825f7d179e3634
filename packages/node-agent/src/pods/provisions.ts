import type { ControllerContext } from "@reddwarf/client";
import type { Pod } from "@reddwarf/core";
import type { Logger } from "@reddwarf/daemon";
import type { AgentFlags } from "../flags";
import { openAddresses } from "../network/addresses";
import { openEtcFiles } from "../network/etc";
import type { Cluster } from "../node/cluster";
import type { ContainerSpec, Mount, Runtime, Sandbox, SandboxSpec } from "../runtimes/runtime";
import { openVolumes } from "../volumes/provision";
import type { ContainerRequest } from "./container-spec";
import type { PodContext } from "./context";

/**
 * Something that a pod holds on the host beside its sandbox, such as its volumes or its address. Every call
 * must be safe to repeat. A WaitingError makes the pod wait with that reason, and the call is tried again.
 */
export interface Provision {
  /** Before the sandbox boots, and again when a restarted agent adopts it. The signal fires when the pod ends. */
  prepare(
    pod: Pod,
    signal: AbortSignal,
  ): Promise<Partial<Pick<SandboxSpec, "mounts" | "network" | "hostname">>>;
  /** After the sandbox has booted or been adopted, before a container starts. */
  attach?(pod: Pod, sandbox: Sandbox): Promise<void>;
  /** Before each start of a container. The variables of its image lie under these. */
  variablesFor?(request: ContainerRequest): Promise<ReadonlyMap<string, string>>;
  /** Before each start of a container. */
  mountsFor?(
    pod: Pod,
    container: Pick<ContainerSpec, "identity" | "env">,
    sandbox: Sandbox,
  ): Promise<Mount[]>;
  /** The pod has changed in the API. */
  update?(pod: Pod): void;
  /** The pod is being deleted. Its containers get their stop signal after this, or when their time is up. */
  withdraw?(pod: Pod): Promise<void>;
  /** After the sandbox has halted, or if it never booted. */
  release(uid: string): Promise<void>;
  /** Frees what other pods hold: orphans' when the agent starts, and everyone's at `reddwarf down`. */
  releaseAllBut(uids: ReadonlySet<string>): Promise<void>;
}

export interface ProvisionHost {
  /** `<dataDir>/agent` */
  readonly directory: string;
  readonly runtime: Runtime;
  readonly logger: Logger;
}

export interface ProvisionApi extends ControllerContext {
  readonly node: Pick<PodContext["node"], "name" | "address" | "allocatable">;
  readonly cluster: Cluster;
  readonly podNetwork: AgentFlags["podNetwork"];
  readonly dns: Pick<AgentFlags, "clusterDns" | "clusterDomain" | "dnsUpstream" | "physicalLink">;
  /** The API's URL. */
  readonly server: string;
}

/** Without the API, as at `reddwarf down`, a provision is only asked to release. */
type OpenProvision = (host: ProvisionHost, api?: ProvisionApi) => Promise<Provision>;

/** Prepared in this order, and released in reverse. */
const PROVISIONS: readonly OpenProvision[] = [openVolumes, openAddresses, openEtcFiles];

export function openProvisions(host: ProvisionHost, api?: ProvisionApi): Promise<Provision[]> {
  return Promise.all(PROVISIONS.map((open) => open(host, api)));
}
