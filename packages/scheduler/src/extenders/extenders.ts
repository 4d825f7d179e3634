import { pause } from "@reddwarf/client";
import type { Pod } from "@reddwarf/core";
import type { Metrics } from "@reddwarf/daemon";
import type { Binder, BindOutcome } from "../binder";
import type { Classes } from "../classes/classes";
import type { ExtenderConfig } from "../config/configuration";
import { Extender, type ExtenderContext } from "./extender";
import { isManaged } from "./managed";
import { Declined } from "./protocol";

/** The configured extenders, and which of them have a say about a pod. */
export class Extenders {
  private readonly all: readonly Extender[];

  constructor(
    configs: readonly ExtenderConfig[],
    private readonly classes: Pick<Classes, "admits">,
    private readonly binder: Pick<Binder, "bind" | "findOut">,
    private readonly context: ExtenderContext,
  ) {
    this.all = configs.map((config) => new Extender(config, context));
  }

  /** Those to ask before a node is chosen. */
  advising(pod: Pod): Extender[] {
    return this.concernedWith(pod).filter(
      ({ config: { verbs } }) => verbs.filter ?? verbs.prioritize ?? verbs.preempt,
    );
  }

  /** Through the extender that binds this pod, if there is one. Never rejects. */
  bind(pod: Pod, nodeName: string): Promise<BindOutcome> {
    const extender = this.concernedWith(pod).find(({ config }) => config.verbs.bind);
    return extender ? this.bindThrough(extender, pod, nodeName) : this.binder.bind(pod, nodeName);
  }

  publish(metrics: Metrics): void {
    const add = (name: string, help: string, read: (extender: Extender) => number) => {
      const type = name.endsWith("_total") ? "Counter" : "Gauge";
      metrics.labelled(
        { type, name: `reddwarf_scheduler_extender_${name}`, help, labelNames: ["extender"] },
        () =>
          this.all.map((extender) => ({ labels: { extender: extender.config.name }, value: read(extender) })),
      );
    };
    add("circuit_open", "1 while an extender counts as down.", ({ breaker }) => Number(breaker.isOpen));
    add("calls_total", "Requests sent to an extender.", ({ counts }) => counts.calls);
    add("failures_total", "Requests to an extender that failed.", ({ counts }) => counts.failures);
  }

  private concernedWith(pod: Pod): Extender[] {
    return this.all.filter((extender) => {
      const { name, ignorable, managedResources } = extender.config;
      return (
        !(ignorable && extender.breaker.isOpen) &&
        isManaged(pod, managedResources) &&
        this.classes.admits(name, pod)
      );
    });
  }

  /** The server is asked what became of the pod, since an extender may bind and not say so, or the reverse. */
  private async bindThrough(extender: Extender, pod: Pod, nodeName: string): Promise<BindOutcome> {
    const { name, ignorable, timeoutMs } = extender.config;
    const wasDown = extender.breaker.isOpen;
    const failure = await extender.bind(pod, nodeName).catch((error: unknown) => error as Error);
    if (failure && ignorable) return this.binder.bind(pod, nodeName);
    const binding = { ...pod.metadata, namespace: pod.metadata.namespace ?? "", nodeName };
    const findOut = () => this.binder.findOut(binding, failure ?? `the extender ${name} did not bind it`);
    let outcome = await findOut();
    if (outcome.kind === "failed" && !wasDown && !(failure?.cause instanceof Declined)) {
      // It may still be at work, so the room stays held for another time-out.
      await pause(timeoutMs, this.context.signal);
      outcome = await findOut();
    }
    return outcome.kind === "overtaken" && !failure ? { kind: "bound" } : outcome;
  }
}
