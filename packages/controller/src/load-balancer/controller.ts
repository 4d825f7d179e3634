import { type ControllerContext, ignoreNotFound, workQueueFor } from "@reddwarf/client";
import {
  EndpointsResource,
  jsonEqual,
  keyOf,
  type Node,
  Nodes,
  type Service,
  Services,
} from "@reddwarf/core";
import type { ControllerOptions } from "../options";
import { ingressAddressOf, isOurs, listedPorts, plan, type Verdict } from "./plan";

const API_SERVICE = "default/kubernetes";

const byOurs = (service: Service) => (isOurs(service) ? "ours" : undefined);
const standingOf = (node: Node) => [ingressAddressOf(node), node.status.daemonEndpoints];

/** Gives LoadBalancer Services the nodes' addresses. They compete for ports, so one pass decides for all. */
export async function runLoadBalancers(
  context: ControllerContext,
  options: ControllerOptions,
): Promise<void> {
  if (options.loadBalancer === "none") return;
  const { watchSet, signal } = context;
  const [services, nodes, endpoints] = [
    watchSet.watch(Services),
    watchSet.watch(Nodes),
    watchSet.watch(EndpointsResource),
  ];
  const servicesThatAre = services.cache.index(byOurs);
  const announcer = new Announcer(context);
  const work = async () => {
    await synced;
    if (signal.aborted || servicesThatAre("ours").length === 0) return;
    const apiEndpoints = endpoints.cache.get(API_SERVICE);
    const verdicts = plan({ services: services.cache.list(), nodes: nodes.cache.list(), apiEndpoints });
    announcer.announce(verdicts);
    await writeStatuses(verdicts, context);
  };
  const queue = workQueueFor({ name: "load-balancer", concurrency: 1, work }, context);
  const wake = () => queue.add("all");
  services.subscribe(({ object, previous = object }) => {
    if ([object, previous].some(({ spec }) => spec.type === "LoadBalancer" || spec.type === "NodePort"))
      wake();
  });
  nodes.subscribe(({ object, previous }) => {
    if (!previous || !jsonEqual(standingOf(previous), standingOf(object))) wake();
  });
  endpoints.subscribe(({ object }) => {
    if (keyOf(object.metadata) === API_SERVICE) wake();
  });
  const synced = watchSet.synced();
  await queue.stopped;
}

/** Those that give up a port go first, so that two don't list it at once. One that fails holds up no other. */
async function writeStatuses(
  verdicts: readonly Verdict[],
  { client, watchSet }: ControllerContext,
): Promise<void> {
  const changes = verdicts
    .filter(({ service, ingress }) => !jsonEqual(service.status.loadBalancer?.ingress ?? [], ingress))
    .map(({ service, ingress }) => {
      const next = { ...service, status: { ...service.status, loadBalancer: { ingress } } };
      return { next, givesUp: listedPorts(service).some((port) => !listedPorts(next).includes(port)) };
    })
    .sort((left, right) => Number(right.givesUp) - Number(left.givesUp));
  const failures: unknown[] = [];
  for (const { next } of changes) {
    try {
      await watchSet.watch(Services).shows(await client.updateStatus(Services, next).catch(ignoreNotFound));
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
}

/** Tells of a Service's problem once, not at every pass. */
class Announcer {
  private told = new Map<string, string | undefined>();

  constructor(private readonly context: ControllerContext) {}

  announce(verdicts: readonly Verdict[]): void {
    for (const { service, problem } of verdicts) {
      if (problem && this.told.get(service.metadata.uid) !== problem.message)
        this.context.events.record(Services, service, { type: "Warning", ...problem });
    }
    this.told = new Map(verdicts.map(({ service, problem }) => [service.metadata.uid, problem?.message]));
  }
}
