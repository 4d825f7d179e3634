import { randomBytes } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { Client, type ClientConfig, ignoreNotFound, resourcePath, type Scope } from "@reddwarf/client";
import {
  type ApiList,
  type ApiObject,
  HOSTNAME_LABEL,
  Namespaces,
  Nodes,
  Pods,
  type Resource,
  ServiceAccounts,
} from "@reddwarf/core";
import { Arrivals } from "./arrivals";
import { Driver } from "./driver";
import { node, pod, podSpec, RUN_KEY } from "./objects";
import type { Options } from "./options";
import type { Figures } from "./report/figures";
import { repeat } from "./timing";

export type Workload = (bench: Bench) => Promise<void>;

export const BOUND = "spec.nodeName!=";
export const RUNNING = "status.phase=Running";

const POLL_MS = 50;
const PATIENCE_MS = 600_000;
const PAGE = 2000;

/** One run against one cluster: what the workloads share, and the removal of all that they have made. */
export class Bench {
  readonly run = `bench-${randomBytes(3).toString("hex")}`;
  readonly figures: Figures = {};
  /** For all that is not timed. */
  readonly client: Client;
  driver: Driver;
  private readonly labels = { [RUN_KEY]: this.run };
  private readonly own = { labelSelector: `${RUN_KEY}=${this.run}` };
  private nodesMade: Promise<void> | undefined;

  constructor(
    private readonly config: ClientConfig,
    readonly options: Options,
    readonly stopping: AbortController,
  ) {
    this.client = new Client(config, { userAgent: "reddwarf-bench" });
    this.driver = new Driver(config);
    stopping.signal.addEventListener("abort", () => void this.driver.close());
  }

  /** Ends the watches of what went before, which would weigh on what comes next. */
  async hangUp(): Promise<void> {
    await this.driver.close();
    this.stopping.signal.throwIfAborted();
    this.driver = new Driver(this.config);
  }

  /** A new one, that is ready for pods. */
  async namespace(): Promise<string> {
    const metadata = { generateName: `${this.run}-`, labels: this.labels };
    const namespace = (await this.client.create(Namespaces, { metadata })).metadata.name;
    const account = () => this.client.find(ServiceAccounts, { namespace, name: "default" });
    await poll("a controller to make a ServiceAccount", account, this.stopping.signal);
    return namespace;
  }

  /** Starts counting from now. */
  async arrivals(resource: Resource<ApiObject>, scope: Scope): Promise<Arrivals> {
    const { metadata } = await this.page(resource, scope, 1);
    const arrivals = new Arrivals(this.driver, resource, scope);
    await arrivals.open(metadata.resourceVersion);
    return arrivals;
  }

  create(resource: Resource<unknown>, namespace: string | undefined, object: object): Promise<void> {
    return this.driver.send("POST", resourcePath(resource, { namespace }), object);
  }

  /** Makes `--nodes` nodes, once. */
  nodes(): Promise<void> {
    return (this.nodesMade ??= (async () => {
      const { nodes } = this.options;
      await repeat(nodes, (index) =>
        this.create(Nodes, undefined, { apiVersion: "v1", kind: "Node", ...node(this.run, index) }),
      );
      await this.tryNode(`${this.run}-${nodes - 1}`, BOUND);
    })());
  }

  /** Takes one pod as far as `goal` on a node. If that is the newest, the daemons then know of all. */
  async tryNode(name: string, goal: string): Promise<void> {
    const namespace = await this.namespace();
    const arrivals = await this.arrivals(Pods, { namespace, fieldSelector: goal });
    await this.create(
      Pods,
      namespace,
      pod("trial", { ...podSpec(this.run), nodeSelector: { [HOSTNAME_LABEL]: name } }),
    );
    await arrivals.reach(1);
  }

  /** No agent would confirm their end, so they get no grace. */
  removePods(namespace: string): Promise<void> {
    return this.removeAll(Pods, { namespace });
  }

  async cleanUp(): Promise<void> {
    const { items } = await this.client.list(Namespaces, this.own);
    // First, so that no controller replaces the pods.
    for (const { metadata } of items) await this.client.delete(Namespaces, metadata);
    for (const { metadata } of items) await this.removePods(metadata.name);
    await this.removeAll(Nodes, this.own);
    await poll(
      "the namespaces to go",
      async () => (await this.page(Namespaces, this.own, 1)).items.length === 0,
    );
  }

  private async removeAll(resource: Resource<ApiObject>, scope: Scope): Promise<void> {
    await poll(`the ${resource.plural} to go`, async () => {
      const { items } = await this.page(resource, scope, PAGE);
      const remove = async (object?: ApiObject) =>
        object &&
        this.client.delete(resource, object.metadata, { gracePeriodSeconds: 0 }).catch(ignoreNotFound);
      await repeat(items.length, (index) => remove(items[index]));
      return items.length === 0;
    });
  }

  private page(resource: Resource<ApiObject>, { namespace, ...selectors }: Scope, limit: number) {
    const path = resourcePath(resource, { namespace }, { ...selectors, limit });
    return this.client.transport.read(path) as Promise<ApiList<ApiObject>>;
  }
}

export async function poll(
  what: string,
  isDone: () => Promise<unknown>,
  signal?: AbortSignal,
): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await isDone())) {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await setTimeout(POLL_MS, undefined, { signal });
  }
}
