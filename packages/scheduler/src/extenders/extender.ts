import type { ControllerContext } from "@reddwarf/client";
import { type Node, type Pod, Pods } from "@reddwarf/core";
import type { ExtenderConfig, Verb } from "../config/configuration";
import type { Resident } from "../snapshot/resident";
import { Breaker } from "./breaker";
import { Line } from "./line";
import * as protocol from "./protocol";

export interface ExtenderContext extends Pick<
  ControllerContext,
  "client" | "watchSet" | "logger" | "signal"
> {
  /** The whole object. */
  readonly node: (name: string) => Node | undefined;
}

export type Offer = ReadonlyMap<string, protocol.Victims<Resident>>;

/** One extender's calls. Each rejects, with a message for the pod, if the extender fails. */
export class Extender {
  readonly counts = { calls: 0, failures: 0 };
  readonly breaker: Breaker;
  private readonly line: Line;

  constructor(
    readonly config: ExtenderConfig,
    private readonly context: ExtenderContext,
  ) {
    const { logger, signal } = context;
    this.line = new Line(config, context);
    this.breaker = new Breaker({
      probe: () => this.line.answersProbe(),
      onChange(cause) {
        if (signal.aborted) return;
        if (cause) logger.warn({ extender: config.name, cause }, "the extender keeps failing; probing it");
        else logger.info({ extender: config.name }, "the extender is back");
      },
      signal,
    });
  }

  /** The nodes that it refuses, each with a reason. */
  async filter(pod: Pod, nodes: readonly string[]): Promise<Map<string, string>> {
    const request = () => this.nodesRequest(pod, nodes);
    const refusals = await this.call("filter", request, (answer) => protocol.readRefusals(answer, nodes));
    const unexplained = `node(s) were refused by the extender ${this.config.name}`;
    return new Map([...refusals].map(([node, reason]) => [node, reason || unexplained]));
  }

  prioritize(pod: Pod, nodes: readonly string[]): Promise<Map<string, number>> {
    const request = () => this.nodesRequest(pod, nodes);
    return this.call("prioritize", request, (answer) => protocol.readScores(answer, nodes));
  }

  /** `residentOf` finds a pod by its uid, since the extender may choose other victims. */
  async preempt(pod: Pod, offer: Offer, residentOf: (uid: string) => Resident | undefined): Promise<Offer> {
    const sent = new Map<string, protocol.Victims<Pod | string>>();
    for (const [node, { pods, violations }] of offer)
      sent.set(node, { pods: await this.sendable(pods), violations });
    const victimOn = (node: string, uid: string) => {
      const victim = offer.get(node)?.pods.find((each) => each.uid === uid) ?? residentOf(uid);
      if (victim?.nodeName === node && victim.priority < (pod.spec.priority ?? 0)) return victim;
      throw new Error(`it answered with the victim ${uid}, which is no pod of lower priority on ${node}`);
    };
    const read = (answer: unknown) =>
      [...protocol.readVictims(answer, [...offer.keys()])].map(
        ([node, { pods, violations }]) =>
          [node, { pods: pods.map((uid) => victimOn(node, uid)), violations }] as const,
      );
    const request = () => protocol.preemptRequest(pod, sent, this.config.nodeCacheCapable);
    return new Map(await this.call("preempt", request, read));
  }

  bind(pod: Pod, nodeName: string): Promise<void> {
    return this.call("bind", () => protocol.bindRequest(pod, nodeName), protocol.readError);
  }

  private nodesRequest(pod: Pod, names: readonly string[]): object {
    const { nodeCacheCapable } = this.config;
    const nodes = nodeCacheCapable ? undefined : names.flatMap((name) => this.context.node(name) ?? []);
    return protocol.nodesRequest(pod, names, nodes);
  }

  /** Bound pods are cached in part only, so whole ones are read from the server. */
  private async sendable(victims: readonly Resident[]): Promise<(Pod | string)[]> {
    if (this.config.nodeCacheCapable) return victims.map(({ uid }) => uid);
    const pods = await Promise.all(victims.map((victim) => this.context.client.find(Pods, victim)));
    return pods.flatMap((pod, at) => (pod && pod.metadata.uid === victims[at]?.uid ? pod : []));
  }

  /** The request is made only when its turn has come, since it may hold every node. */
  private async call<T>(verb: Verb, request: () => object, read: (answer: unknown) => T): Promise<T> {
    const { name, verbs } = this.config;
    const send = async () => {
      this.counts.calls++;
      try {
        return read(await this.line.post(verbs[verb] ?? "", request(), verb === "bind"));
      } catch (error) {
        this.counts.failures++;
        throw error;
      }
    };
    return this.breaker.run(send).catch((cause: unknown) => {
      throw new Error(`the extender ${name} failed: ${(cause as Error).message}`, { cause });
    });
  }
}
