import type { SharedWatch } from "@reddwarf/client";
import { allContainers, type Pod, type Service, Services } from "@reddwarf/core";
import type { ContainerRequest } from "../pods/container-spec";
import type { Provision, ProvisionApi, ProvisionHost } from "../pods/provisions";
import { podIpOf } from "../pods/sandbox-spec";
import type { ContainerSpec, Mount } from "../runtimes/runtime";
import { ObjectWatches } from "./object-watches";
import { PodVolumes, type VolumeContext } from "./pod-volumes";
import { serviceVariables } from "./service-variables";
import { UnreadError } from "./sources";
import { type Storage, storageOf } from "./storage";
import { containerVariables } from "./variables";

/** Under a runtime without mounts, a volume is at this variable's value followed by its `mountPath`. */
const LINKS_VARIABLE = "REDDWARF_MOUNTS";

/** Gives pods their volumes and their variables, which read the same ConfigMaps and Secrets. */
export function openVolumes(host: ProvisionHost, api?: ProvisionApi): Promise<Provision> {
  const { features } = host.runtime;
  const storage = storageOf(host);
  const context = api && { api, storage, features, node: api.node, watches: new ObjectWatches(api.watchSet) };
  return Promise.resolve(context ? new Volumes(context) : releasing(storage));
}

function releasing(storage: Storage): Provision {
  return {
    prepare: () => Promise.reject(new Error("volumes can't be prepared without the API")),
    release: (uid) => storage.release(uid),
    releaseAllBut: (uids) => storage.releaseAllBut(uids),
  };
}

class Volumes implements Provision {
  private readonly pods = new Map<string, PodVolumes>();
  private readonly isSimulated: boolean;
  /** Undefined until the first list has come. */
  private services: SharedWatch<Service> | undefined;

  constructor(private readonly context: VolumeContext) {
    this.isSimulated = !context.features.has("processes");
    if (!this.isSimulated) void this.watchServices();
  }

  async prepare(pod: Pod, signal: AbortSignal) {
    return { mounts: await this.of(pod).prepare(signal) };
  }

  variablesFor({ pod, container, sandbox, signal }: ContainerRequest): Promise<Map<string, string>> {
    const { sources, mounts } = this.of(pod);
    const { node, features } = this.context;
    const facts = { pod, node, podIp: podIpOf(sandbox, { node }) };
    return sources.settle({ name: container.name, reason: "CreateContainerConfigError", signal }, () => {
      if (this.isSimulated) return containerVariables(container, new Map(), facts, sources);
      if (!this.services) throw new UnreadError("the API server has not yet sent the Services");
      const given = serviceVariables(pod, this.services.cache.list());
      if (!features.has("isolation")) given.set(LINKS_VARIABLE, mounts.linksOf(container));
      return containerVariables(container, given, facts, sources);
    });
  }

  async mountsFor(pod: Pod, { identity, env }: Pick<ContainerSpec, "identity" | "env">): Promise<Mount[]> {
    const container = allContainers(pod.spec).find(({ name }) => name === identity.name);
    return container && !this.isSimulated ? this.of(pod).mounts.prepare(container, env) : [];
  }

  update(pod: Pod): void {
    this.pods.get(pod.metadata.uid)?.update(pod);
  }

  async release(uid: string): Promise<void> {
    this.pods.get(uid)?.close();
    this.pods.delete(uid);
    if (!this.isSimulated) await this.context.storage.release(uid);
  }

  async releaseAllBut(uids: ReadonlySet<string>): Promise<void> {
    if (!this.isSimulated) await this.context.storage.releaseAllBut(uids);
  }

  private of(pod: Pod): PodVolumes {
    const volumes = this.pods.get(pod.metadata.uid) ?? new PodVolumes(pod, this.context);
    this.pods.set(pod.metadata.uid, volumes);
    return volumes;
  }

  private async watchServices(): Promise<void> {
    const watch = this.context.api.watchSet.watch(Services);
    await watch.synced;
    this.services = watch;
    for (const { sources } of this.pods.values()) sources.changed();
  }
}
