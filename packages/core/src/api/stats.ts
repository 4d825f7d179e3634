// What a node's agent answers on /stats/summary: the part of the kubelet's summary about CPU and memory.

export interface ResourceStats {
  readonly cpu?: {
    readonly time: string;
    /** The rate over the summary's window. */
    readonly usageNanoCores: number;
    /** The total since the start. */
    readonly usageCoreNanoSeconds: number;
  };
  readonly memory?: { readonly time: string; readonly workingSetBytes: number };
}

export interface ContainerStats extends ResourceStats {
  readonly name: string;
  readonly startTime: string;
}

export interface PodStats extends ResourceStats {
  readonly podRef: { readonly namespace: string; readonly name: string; readonly uid: string };
  readonly containers: readonly ContainerStats[];
}

export interface StatsSummary {
  readonly node: ResourceStats & { readonly nodeName: string };
  readonly pods: readonly PodStats[];
  /** Over how long the rates were taken. A kubelet doesn't say. */
  readonly windowMs?: number;
}
