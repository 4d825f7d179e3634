// metrics.k8s.io, which `kubectl top` reads. Nothing is stored: each request asks the nodes that it concerns.
import {
  type ApiObject,
  apiVersionOf,
  type Node,
  Nodes,
  type Pod,
  NodeMetrics,
  PodMetrics,
  Pods,
  type Resource,
  type ResourceStats,
  type StatsSummary,
  timestamp,
} from "@reddwarf/core";
import type { Kind } from "../kinds/kind";
import { collectionOf, fromStored, lookUp } from "../kinds/storage";
import type { AgentConnector } from "./agent-connector";
import { notFound } from "./errors";
import type { ApiRequest, Endpoint } from "./request";
import { selectionOf } from "./selection";
import type { Services } from "./services";

const SUMMARY_PATH = "/stats/summary?only_cpu_and_memory=true";
/** A node that takes longer is left out of the answer. */
const ANSWER_MS_MAX = 3000;
const KUBELET_WINDOW_MS = 10_000;

interface Subject<T extends ApiObject> {
  readonly resource: Resource;
  readonly kind: Kind<T>;
  nodeNameOf(object: T): string | undefined;
  /** Undefined if the node has no figures for it. */
  figuresOf(object: T, summary: StatsSummary): object | undefined;
}

export function usageEndpoints(
  services: Services,
  kinds: readonly Kind[],
  agents: AgentConnector,
): Endpoint[] {
  const kindOf = <T extends ApiObject>(resource: Resource<T>) =>
    kinds.find((kind) => kind.resource === resource) as Kind<T>;
  const nodes: Subject<Node> = {
    resource: NodeMetrics,
    kind: kindOf(Nodes),
    nodeNameOf: ({ metadata }) => metadata.name,
    figuresOf: (_node, { node }) => ({ usage: usageOf(node) }),
  };
  const pods: Subject<Pod> = {
    resource: PodMetrics,
    kind: kindOf(Pods),
    nodeNameOf: ({ spec, status }) => (status.phase === "Running" ? spec.nodeName : undefined),
    figuresOf({ metadata }, summary) {
      const stats = summary.pods.find(({ podRef }) => podRef.uid === metadata.uid);
      return (
        stats && { containers: stats.containers.map((each) => ({ name: each.name, usage: usageOf(each) })) }
      );
    },
  };
  return [endpointFor(nodes, services, agents), endpointFor(pods, services, agents)];
}

function endpointFor<T extends ApiObject>(
  subject: Subject<T>,
  { store }: Services,
  agents: AgentConnector,
): Endpoint {
  const { resource, kind } = subject;
  const apiVersion = apiVersionOf(resource);

  async function measure(request: ApiRequest): Promise<object[]> {
    const selection = selectionOf(kind, request);
    await store.sync();
    const summaries = new Map<string, Promise<StatsSummary>>();
    const items = store
      .select(collectionOf(kind), selection)
      .sort((a, b) => (a.key < b.key ? -1 : 1))
      .map(async (stored) => {
        const object = fromStored(kind, stored);
        const name = subject.nodeNameOf(object);
        const node = name && lookUp(store, Nodes, { name });
        if (!node) return undefined;
        const asked = summaries.get(name) ?? agents.getJson<StatsSummary>(node, SUMMARY_PATH, ANSWER_MS_MAX);
        summaries.set(name, asked);
        try {
          const summary = await asked;
          const figures = subject.figuresOf(object, summary);
          return figures && { ...headOf(object, summary), ...figures };
        } catch (error) {
          request.warnings.add(`no metrics from node "${name}": ${(error as Error).message}`);
          return undefined;
        }
      });
    return (await Promise.all(items)).filter((item) => item !== undefined);
  }

  return {
    resource,
    hasNoSchema: true,
    handlers: {
      async get(request) {
        const [item] = await measure(request);
        if (!item) throw notFound(resource, request.name);
        return { type: "json", code: 200, value: { kind: resource.kind, apiVersion, ...item } };
      },
      async list(request) {
        const items = await measure(request);
        return {
          type: "json",
          code: 200,
          value: { kind: `${resource.kind}List`, apiVersion, metadata: {}, items },
        };
      },
    },
  };
}

function headOf({ metadata: { name, namespace, labels } }: ApiObject, summary: StatsSummary): object {
  return {
    metadata: { name, namespace, labels, creationTimestamp: timestamp() },
    timestamp: timestamp(Date.parse(summary.node.cpu?.time ?? "")),
    window: `${whole(summary.windowMs ?? KUBELET_WINDOW_MS) / 1000}s`,
  };
}

function usageOf({ cpu, memory }: ResourceStats): object {
  return {
    cpu: `${whole(cpu?.usageNanoCores)}n`,
    memory: `${Math.ceil(whole(memory?.workingSetBytes) / 1024)}Ki`,
  };
}

/** One node's nonsense must not make the whole list unreadable. */
function whole(figure: unknown): number {
  if (typeof figure === "number" && Number.isSafeInteger(figure) && figure >= 0) return figure;
  throw new Error("its summary lacks a figure");
}
