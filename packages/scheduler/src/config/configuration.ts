import { type Profile, profileOf } from "../profile";

/** What a KubeSchedulerConfiguration comes to. */
export interface Configuration {
  readonly profiles: readonly Profile[];
  readonly extenders: readonly ExtenderConfig[];
  readonly leaderElection: {
    readonly isOn: boolean;
    readonly namespace?: string;
    readonly name?: string;
    readonly leaseMs?: number;
  };
  /** The path of a kubeconfig. */
  readonly kubeconfig?: string;
  /** What is accepted and not acted on, each as `FILE: PATH: WHY`. */
  readonly warnings: readonly string[];
}

export function defaultConfiguration(schedulerName: string): Configuration {
  return {
    profiles: [profileOf(schedulerName)],
    extenders: [],
    leaderElection: { isOn: true },
    warnings: [],
  };
}

export type Verb = "filter" | "prioritize" | "preempt" | "bind";

export interface ExtenderConfig {
  /** Its `urlPrefix`, without a slash at the end. */
  readonly name: string;
  /** The rest of the URL, for each call that it takes. */
  readonly verbs: Readonly<Partial<Record<Verb, string>>>;
  readonly weight: number;
  readonly timeoutMs: number;
  readonly nodeCacheCapable: boolean;
  /** If there are any, it is asked only about pods that want one. */
  readonly managedResources: readonly string[];
  readonly ignorable: boolean;
  /** Certificates and keys are PEM. */
  readonly tls?: {
    readonly ca?: string;
    readonly cert?: string;
    readonly key?: string;
    readonly servername?: string;
    readonly rejectUnauthorized: boolean;
  };
}
