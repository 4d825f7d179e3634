import { backoffMs, type EventNote } from "@reddwarf/client";
import { allContainers, type Container, type Pod } from "@reddwarf/core";
import { readLog } from "../logs/read-log";
import type { Exit, RuntimeContainer, Sandbox } from "../runtimes/runtime";
import { containerSpec } from "./container-spec";
import { crashesAfter, isLive, isPlainInit } from "./lifecycle";
import type { ContainerStep } from "./plan";
import { recollect, runOf } from "./recollect";
import { type ContainerState, type Run, WaitingError } from "./state";
import { Supervision } from "./supervision";
import type { PodWorker } from "./worker";

const PULL_RETRY = { firstMs: 10_000, maxMs: 300_000 };
const OTHER_RETRY = { firstMs: 500, maxMs: 10_000 };
const LOG_AS_MESSAGE = { tailLines: 80, bytes: 2048 };

/** Takes the steps that concern one container of a pod, through all its runs. */
export class ContainerWorker {
  readonly state: ContainerState;
  /** The latest run, and the one before it, whose log is kept. */
  current: RuntimeContainer | undefined;
  private previous: RuntimeContainer | undefined;
  private supervision: Supervision | undefined;

  constructor(
    private readonly name: string,
    private readonly worker: PodWorker,
  ) {
    const { pod, sandbox, context } = worker;
    const found = (sandbox?.recovered ?? [])
      .filter(({ identity }) => identity.name === name)
      .sort((a, b) => a.identity.attempt - b.identity.attempt);
    const { containerStatuses = [], initContainerStatuses = [] } = pod.status;
    this.state = recollect(
      found.map((each) => ({ ...runOf(each, context.runtime.name), isStale: !sandbox?.isRunning })),
      [...initContainerStatuses, ...containerStatuses].find((status) => status.name === name),
      Date.now(),
    );
    for (const old of found.slice(0, -2)) this.discard(old);
    [this.current, this.previous] = found.toReversed();
    const { run } = this.state;
    if (!sandbox || !this.current || !run) return;

    void this.supervise(sandbox, this.current, run).adopt();
  }

  get spec(): Container {
    return this.specIn(this.worker.pod);
  }

  /** The run that the status shows as the last state. */
  get lastTerminated(): RuntimeContainer | undefined {
    return this.state.setback ? this.current : this.previous;
  }

  update(before: Pod): void {
    // A corrected image is tried at once.
    if (this.specIn(before).image !== this.spec.image) this.state.setback = undefined;
  }

  take(step: ContainerStep): void {
    const { run, setback } = this.state;
    const now = Date.now();
    if (step.op === "start") void this.start();
    else if (step.op === "backOff") {
      this.state.setback = { failures: 0, ...setback, ...step.cause, sinceMs: now, retryAtMs: step.untilMs };
      this.record("Warning", "BackOff", step.cause.message);
    } else if (step.op === "stop" && run) {
      run.stopping = { sinceMs: now, isReplaced: step.isReplaced, isHookDone: false };
      this.record("Normal", "Killing", step.message);
      void this.supervision?.prepareToStop(run.stopping, this.worker.withdrawn);
    } else if (step.op === "signal" && run?.stopping) {
      run.stopping.signalledAtMs = now;
      this.current?.signal(this.current.identity.stopSignal);
    } else if (step.op === "kill" && run?.stopping) {
      run.stopping.isKilled = true;
      this.current?.signal("SIGKILL");
    }
  }

  record(type: EventNote["type"], reason: string, message: string): void {
    const list = this.worker.pod.spec.containers.includes(this.spec) ? "containers" : "initContainers";
    this.worker.record({ type, reason, message, fieldPath: `spec.${list}{${this.name}}` });
  }

  letGo(): void {
    this.supervision?.end();
  }

  private specIn(pod: Pod): Container {
    return allContainers(pod.spec).find(({ name }) => name === this.name) ?? { name: this.name };
  }

  private async start(): Promise<void> {
    const { state, worker, spec } = this;
    state.isStarting = true;
    try {
      if (worker.sandbox) await this.startIn(worker.sandbox);
    } catch (error) {
      if (!worker.endingSignal.aborted && spec.image === this.spec.image) this.setBack(error as Error);
    }
    state.isStarting = false;
    worker.changed();
  }

  private async startIn(sandbox: Sandbox): Promise<void> {
    const { state, worker, spec: container } = this;
    const { pod, context, endingSignal: signal } = worker;
    const record = this.record.bind(this);
    const image = await context.images.ensure({ pod, container, brand: sandbox.spec.brand, record, signal });
    const attempt = state.run ? state.run.attempt + 1 : 0;
    const crashes = crashesAfter(state.run, container);
    const spec = await containerSpec({ pod, container, image, attempt, crashes, sandbox, signal }, context);
    signal.throwIfAborted();
    const started = await sandbox.startContainer(spec);
    if (attempt > 0) context.tally.restarted();

    if (this.previous) this.discard(this.previous);
    [this.previous, this.current] = [this.current, started];
    const run = runOf(started, context.runtime.name);
    Object.assign(state, { previous: state.run, run, setback: undefined });
    record("Normal", "Created", `Created container: ${this.name}`);
    if (run.exit?.reason === "StartError") record("Warning", "Failed", `Error: ${run.exit.message ?? ""}`);
    else record("Normal", "Started", `Started container ${this.name}`);
    // Where nothing runs, nothing would ever end an init container.
    if (!context.runtime.features.has("processes") && isPlainInit(pod, container)) started.signal("SIGTERM");
    await this.supervise(sandbox, started, run).begin();
  }

  private supervise(sandbox: Sandbox, container: RuntimeContainer, run: Run): Supervision {
    const supervision = new Supervision({
      spec: this.spec,
      run,
      target: { container, sandbox, podIp: () => this.worker.state.podIp },
      isSimulated: !this.worker.context.runtime.features.has("processes"),
      warn: (reason, message) => this.record("Warning", reason, message),
      probeFailed: this.worker.context.tally.probeFailed,
      changed: () => this.worker.changed(),
    });
    if (!isLive(run)) supervision.end();
    void container.exited.then(async (exit) => {
      supervision.end();
      run.exit = await this.withMessage(exit, container);
      this.worker.changed();
    });
    return (this.supervision = supervision);
  }

  private async withMessage(exit: Exit, container: RuntimeContainer): Promise<Exit> {
    const isWanted = this.spec.terminationMessagePolicy === "FallbackToLogsOnError";
    if (!isWanted || exit.message || exit.code === 0) return exit;
    try {
      const parts = [];
      for await (const part of readLog(container, LOG_AS_MESSAGE, this.worker.context.signal))
        parts.push(part);
      return {
        ...exit,
        message: Buffer.concat(parts).subarray(-LOG_AS_MESSAGE.bytes).toString() || undefined,
      };
    } catch (error) {
      return { ...exit, message: `The log could not be read: ${(error as Error).message}` };
    }
  }

  private setBack(error: Error): void {
    const reason = error instanceof WaitingError ? error.reason : "CreateContainerError";
    const failures = (this.state.setback?.failures ?? 0) + 1;
    const sinceMs = Date.now();
    const retryAtMs = sinceMs + backoffMs(reason === "ErrImagePull" ? PULL_RETRY : OTHER_RETRY, failures);
    this.state.setback = { reason, message: error.message, failures, sinceMs, retryAtMs };
    this.worker.retryWhenMended(error, this.state);
    this.record("Warning", "Failed", `Error: ${error.message}`);
  }

  private discard(container: RuntimeContainer): void {
    container.remove().catch((error: unknown) => {
      // It goes with the pod at the latest.
      this.worker.context.logger.warn({ error: String(error) }, "could not remove an old container");
    });
  }
}
