// What a worker knows of its pod beyond the API object. Plain values: `plan` and `podStatus` read only these.
import type { Exit } from "../runtimes/runtime";

export interface Cause {
  readonly reason: string;
  readonly message: string;
}

/** Thrown where a pod or container can't start yet. Its reason and message are what `kubectl describe` shows. */
export class WaitingError extends Error {
  constructor(
    readonly reason: string,
    message: string,
    /** Resolves when it is worth trying again before the back-off is over. */
    readonly mended?: Promise<void>,
  ) {
    super(message);
  }
}

/** Why something waits, and until when. */
export interface Setback extends Cause {
  readonly failures: number;
  readonly sinceMs: number;
  readonly retryAtMs: number;
}

/** One run of a container. */
export interface Run {
  readonly id: string;
  readonly attempt: number;
  readonly crashes: number;
  readonly image: string;
  readonly imageId: string;
  readonly startedAtMs: number;
  /** It ran in an earlier sandbox. */
  readonly isStale?: boolean;
  exit?: Exit;
  /** Its postStart hook and its startup probe have succeeded. */
  hasStarted?: boolean;
  isReady?: boolean;
  /** It has failed a probe or a hook, and is to be stopped. */
  unhealthy?: { readonly message: string; readonly graceSeconds?: number };
  stopping?: Stopping;
}

export interface Stopping {
  readonly sinceMs: number;
  /** The next run takes its place, whatever its exit code. */
  readonly isReplaced: boolean;
  isHookDone: boolean;
  signalledAtMs?: number;
  isKilled?: boolean;
}

export interface ContainerState {
  run?: Run;
  previous?: Run;
  /** From the image pull to the end of the postStart hook. */
  isStarting?: boolean;
  setback?: Setback;
}

export interface PodState {
  readonly startedAtMs: number;
  readonly containers: ReadonlyMap<string, ContainerState>;
  /** `changing` while it boots, halts or is removed. `left` is one that an earlier agent left. */
  sandbox: "absent" | "left" | "changing" | "running" | "halted" | "removed";
  setback?: Setback;
  /** Already while it is being adopted. */
  isSandboxUp?: boolean;
  podIp?: string;
  /** The pod as a whole has failed: it was refused, or ran past its deadline. */
  failure?: Cause;
  endingSinceMs?: number;
  /** The API no longer has it. */
  isGone?: boolean;
}
