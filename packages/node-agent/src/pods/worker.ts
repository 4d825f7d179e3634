import { backoffMs, type EventNote } from "@reddwarf/client";
import { allContainers, keyOf, type Pod, Pods } from "@reddwarf/core";
import type { Sandbox } from "../runtimes/runtime";
import { chooseBrand } from "./brand";
import { ContainerWorker } from "./container-worker";
import type { PodContext } from "./context";
import { hasActivity } from "./lifecycle";
import { plan, type SandboxStep, type Step } from "./plan";
import { podIpOf, prepareSandbox } from "./sandbox-spec";
import { type Cause, type PodState, WaitingError } from "./state";
import { containerStatus } from "./status";
import { ignoredSettings } from "./unsupported";

const SANDBOX_RETRY = { firstMs: 500, maxMs: 15_000 };
const TIMER_MS_MAX = 2 ** 31 - 1;

export interface WorkerOptions {
  /** What an earlier agent left of this pod. */
  readonly sandbox: Sandbox | undefined;
  readonly refusal: Cause | undefined;
  readonly onChange: () => void;
  /** The pod is gone from both the API and the host. */
  readonly onDone: () => void;
}

/** Takes the steps that `plan` decides on for one pod, and plans again whenever anything changes. */
export class PodWorker {
  readonly state: PodState;
  readonly quietSinceMs = Date.now();
  sandbox: Sandbox | undefined;
  /** Resolves when no new traffic is sent to a pod that is being deleted. */
  withdrawn: Promise<unknown> | undefined;
  private readonly containers = new Map<string, ContainerWorker>();
  private readonly ending = new AbortController();
  private timer: NodeJS.Timeout | undefined;
  private isSyncPending = false;

  constructor(
    public pod: Pod,
    readonly context: PodContext,
    private readonly options: WorkerOptions,
  ) {
    const { sandbox, refusal } = options;
    this.sandbox = sandbox;
    for (const { name } of allContainers(pod.spec))
      this.containers.set(name, new ContainerWorker(name, this));
    this.state = {
      startedAtMs: pod.status.startTime ? Date.parse(pod.status.startTime) : Date.now(),
      containers: new Map([...this.containers].map(([name, { state }]) => [name, state])),
      sandbox: sandbox ? "left" : "absent",
      isSandboxUp: sandbox?.isRunning,
      podIp: sandbox?.isRunning ? podIpOf(sandbox, context) : undefined,
    };
    if (refusal) this.fail(refusal);
    this.changed();
  }

  /** Fires when nothing more is to be started: the pod is ending, or the agent is. */
  get endingSignal(): AbortSignal {
    return this.ending.signal;
  }

  update(pod: Pod, isGone: boolean): void {
    const before = this.pod;
    this.pod = pod;
    this.state.isGone = isGone;
    if (pod.metadata.generation !== before.metadata.generation) this.warnOfIgnoredSettings();
    for (const container of this.containers.values()) container.update(before);
    for (const provision of this.context.provisions) provision.update?.(pod);
    this.changed();
  }

  container(name: string): ContainerWorker | undefined {
    return this.containers.get(name);
  }

  waitingReason(name: string): string | undefined {
    const container = this.containers.get(name)?.spec;
    return container && containerStatus(this.pod, this.state, container).state?.waiting?.reason;
  }

  record(note: EventNote): void {
    if (!this.state.isGone) this.context.events.record(Pods, this.pod, note);
  }

  /** To be called after every change to the state. */
  changed(): void {
    if (this.isSyncPending) return;
    this.isSyncPending = true;
    queueMicrotask(() => {
      this.isSyncPending = false;
      if (!this.context.signal.aborted) this.sync();
    });
  }

  /** Cuts short the setback that this error has just caused, once its cause may be gone. */
  retryWhenMended(error: Error, waiter: Pick<PodState, "setback">): void {
    const { setback } = waiter;
    if (!setback || !(error instanceof WaitingError)) return;
    void error.mended?.then(() => {
      if (waiter.setback !== setback) return;
      waiter.setback = { ...setback, retryAtMs: Date.now() };
      this.changed();
    });
  }

  /** The agent is stopping, and leaves the pod as it is. */
  letGo(): void {
    clearTimeout(this.timer);
    this.ending.abort();
    for (const container of this.containers.values()) container.letGo();
  }

  private sync(): void {
    clearTimeout(this.timer);
    const now = Date.now();
    const steps = plan(this.pod, this.state);
    const due = steps.find(({ atMs = now }) => atMs <= now);
    if (due) {
      this.take(due);
      this.changed();
    } else if (this.state.isGone && this.state.sandbox === "removed") {
      this.options.onDone();
    } else {
      const nextMs = Math.min(...steps.map(({ atMs = now }) => atMs - now), TIMER_MS_MAX);
      if (steps.length > 0) this.timer = setTimeout(() => this.changed(), nextMs);
      this.options.onChange();
    }
  }

  private take(step: Step): void {
    if ("container" in step) this.containers.get(step.container.name)?.take(step);
    else if (step.op === "fail") this.fail(step.cause);
    else if (step.op === "end") this.end();
    else void this.changeSandbox(step);
  }

  private fail(cause: Cause): void {
    this.state.failure = cause;
    this.record({ type: "Warning", ...cause });
  }

  private end(): void {
    this.state.endingSinceMs = Date.now();
    this.state.setback = undefined;
    this.ending.abort();
    if (this.pod.metadata.deletionTimestamp && hasActivity(this.state))
      this.withdrawn = Promise.all(
        this.context.provisions.flatMap((each) => each.withdraw?.(this.pod) ?? []),
      );
  }

  private async changeSandbox({ op }: SandboxStep): Promise<void> {
    const { state } = this;
    const before = state.sandbox;
    state.sandbox = "changing";
    try {
      state.sandbox = await (op === "boot" ? this.boot() : this.shutDown(op));
      state.setback = undefined;
    } catch (error) {
      state.sandbox = before;
      if (op !== "boot" || !this.endingSignal.aborted) this.setBack(op, error as Error);
    }
    this.changed();
  }

  private async boot(): Promise<"running"> {
    const { runtime, provisions } = this.context;
    if (this.sandbox && !this.sandbox.isRunning) {
      await this.sandbox.destroy();
      this.sandbox = undefined;
    }
    const brand = this.sandbox?.spec.brand ?? (await chooseBrand(this));
    const spec = await prepareSandbox(this.pod, this.context, brand, this.endingSignal);
    if (!this.sandbox) this.warnOfIgnoredSettings();
    const sandbox = (this.sandbox ??= await runtime.createSandbox(spec));
    for (const provision of provisions) await provision.attach?.(this.pod, sandbox);
    this.state.podIp = podIpOf(sandbox, this.context);
    this.state.isSandboxUp = true;
    return "running";
  }

  private async shutDown(op: "halt" | "remove"): Promise<"halted" | "removed"> {
    const { uid } = this.pod.metadata;
    await (op === "halt" ? this.sandbox?.halt() : this.sandbox?.destroy());
    this.state.isSandboxUp = false;
    for (const provision of this.context.provisions.toReversed()) await provision.release(uid);
    await this.context.images.release(uid);
    return op === "halt" ? "halted" : "removed";
  }

  private setBack(op: SandboxStep["op"], error: Error): void {
    const usual = op === "boot" ? "FailedCreatePodSandBox" : "FailedKillPod";
    const cause = { reason: error instanceof WaitingError ? error.reason : usual, message: error.message };
    const failures = (this.state.setback?.failures ?? 0) + 1;
    const sinceMs = Date.now();
    this.state.setback = {
      ...cause,
      failures,
      sinceMs,
      retryAtMs: sinceMs + backoffMs(SANDBOX_RETRY, failures),
    };
    this.retryWhenMended(error, this.state);
    this.record({ type: "Warning", ...cause });
    this.context.logger.warn(
      { pod: keyOf(this.pod.metadata), error: error.message },
      `could not ${op} a pod`,
    );
  }

  private warnOfIgnoredSettings(): void {
    if (this.pod.metadata.deletionTimestamp) return;
    const { runtime } = this.context;
    const ignored = ignoredSettings(this.pod, runtime);
    const message = `The ${runtime.name} runtime does not act on ${ignored.join(", ")}`;
    if (ignored.length > 0) this.record({ type: "Warning", reason: "NotEnforced", message });
  }
}
