import { pause } from "@reddwarf/client";
import type { Container, LifecycleHandler, Probe } from "@reddwarf/core";
import { type ActionTarget, perform } from "../probes/actions";
import { verdicts } from "../probes/prober";
import type { Run, Stopping } from "./state";

export interface SupervisionOptions {
  readonly spec: Container;
  readonly run: Run;
  readonly target: Omit<ActionTarget, "ports">;
  /** Then every hook and probe succeeds at once. */
  readonly isSimulated: boolean;
  readonly warn: (reason: string, message: string) => void;
  readonly probeFailed: (probe: string) => void;
  readonly changed: () => void;
}

/** Runs the hooks and probes of one run of a container, and notes what they find in its `Run`. */
export class Supervision {
  private readonly ended = new AbortController();
  private readonly checks: Pick<Container, "lifecycle" | "startupProbe" | "livenessProbe" | "readinessProbe">;
  private readonly target: ActionTarget;

  constructor(private readonly options: SupervisionOptions) {
    this.checks = options.isSimulated ? {} : options.spec;
    this.target = { ...options.target, ports: options.spec.ports ?? [] };
  }

  /** For a container that has just started. Resolves when its postStart hook has ended. */
  async begin(): Promise<void> {
    const { postStart } = this.checks.lifecycle ?? {};
    if (postStart) this.options.changed();
    if (!postStart || (await this.hook("PostStart", postStart))) void this.adopt();
    else this.condemn("failed its postStart hook");
  }

  /** Probes the container from where its `Run` says that it stands. */
  async adopt(): Promise<void> {
    const { run, changed } = this.options;
    const { startupProbe, livenessProbe, readinessProbe } = this.checks;
    if (startupProbe && !run.hasStarted) {
      const first = await this.verdictsOf("Startup", startupProbe).next();
      if (first.done) return;
      if (!first.value) {
        this.condemn("failed startup probe", startupProbe);
        return;
      }
    }
    run.hasStarted = true;
    if (readinessProbe) void this.watchReadiness(readinessProbe);
    else run.isReady = true;
    if (livenessProbe) void this.watchLiveness(livenessProbe);
    changed();
  }

  async prepareToStop(stopping: Stopping, withdrawn?: Promise<unknown>): Promise<void> {
    const { preStop } = this.checks.lifecycle ?? {};
    if (preStop) await this.hook("PreStop", preStop);
    await withdrawn;
    stopping.isHookDone = true;
    this.options.changed();
  }

  end(): void {
    this.ended.abort();
  }

  private async watchReadiness(probe: Probe): Promise<void> {
    for await (const isReady of this.verdictsOf("Readiness", probe)) {
      this.options.run.isReady = isReady;
      this.options.changed();
    }
  }

  private async watchLiveness(probe: Probe): Promise<void> {
    for await (const isAlive of this.verdictsOf("Liveness", probe)) {
      if (isAlive) continue;
      this.condemn("failed liveness probe", probe);
      return;
    }
  }

  private verdictsOf(kind: "Startup" | "Liveness" | "Readiness", probe: Probe): AsyncGenerator<boolean> {
    const { run, warn, probeFailed } = this.options;
    const { signal } = this.ended;
    return verdicts(probe, {
      startedAtMs: run.startedAtMs,
      signal,
      wait: (delayMs) => pause(delayMs, signal),
      check: async () => {
        // A container that is being stopped is not condemned for it.
        if (run.stopping && kind !== "Readiness") return true;
        const problem = await perform(probe, this.target, signal, (probe.timeoutSeconds ?? 1) * 1000);
        if (problem !== undefined && !signal.aborted) {
          probeFailed(kind);
          warn("Unhealthy", `${kind} probe failed: ${problem}`);
        }
        return problem === undefined;
      },
    });
  }

  private async hook(kind: "PostStart" | "PreStop", handler: LifecycleHandler): Promise<boolean> {
    const { signal } = this.ended;
    const problem = await perform(handler, this.target, signal);
    if (problem === undefined) return true;
    if (!signal.aborted) this.options.warn(`Failed${kind}Hook`, `${kind} hook failed: ${problem}`);
    return false;
  }

  private condemn(why: string, probe?: Probe): void {
    const { run, spec, changed } = this.options;
    if (run.stopping || this.ended.signal.aborted) return;
    run.unhealthy = {
      message: `Container ${spec.name} ${why}`,
      graceSeconds: probe?.terminationGracePeriodSeconds,
    };
    changed();
  }
}
