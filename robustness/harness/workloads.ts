import { type Client, pause } from "@reddwarf/client";
import { Deployments, Jobs, type Pod, Pods, StatefulSets } from "@reddwarf/core";
import type { PodState, Workload } from "../checks/history";
import type { Random } from "./random";

export const WORK = { namespace: "work" };
const WEB = { ...WORK, name: "web" };
const DB = { ...WORK, name: "db" };
const COMPLETIONS = 3;
const JOBS_AT_ONCE_MAX = 2;
const CHANGE_MS = [1000, 3000] as const;

const hasEnded = ({ status }: Pod) => status?.phase === "Succeeded" || status?.phase === "Failed";
const isReady = ({ metadata, status }: Pod) =>
  !metadata.deletionTimestamp &&
  status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True");

export function podStateOf(pod: Pod): PodState {
  const { uid, resourceVersion } = pod.metadata;
  return { key: uid, revision: Number(resourceVersion), node: pod.spec.nodeName, hasEnded: hasEnded(pod) };
}

function templateOf(app: string, image: string, restartPolicy: "Always" | "Never" = "Always") {
  return { metadata: { labels: { app } }, spec: { restartPolicy, containers: [{ name: "main", image }] } };
}

/** A Deployment, a StatefulSet and Jobs that keep changing, and at times want more room than the nodes have. */
export class Workloads {
  private changeCount = 0;

  constructor(private readonly client: Client) {}

  async churn(random: Random, signal: AbortSignal): Promise<void> {
    const changes = [
      () => this.setWeb(random.between(2, 20), random.between(1, 2)),
      () => this.setDb(random.between(1, 4)),
      () => this.addJob(),
    ];
    for (const change of random.rounds(changes)) {
      if (signal.aborted) return;
      this.changeCount++;
      await change().catch(() => undefined);
      await pause(random.between(...CHANGE_MS), signal);
    }
  }

  /** Asks for what fits. */
  async settle(): Promise<void> {
    await Promise.all([this.setWeb(8, 1), this.setDb(3)]);
  }

  async survey(): Promise<Workload[]> {
    const { client } = this;
    const [web, db] = await Promise.all([client.get(Deployments, WEB), client.get(StatefulSets, DB)]);
    const [jobs, pods] = await Promise.all([client.list(Jobs, WORK), client.list(Pods, WORK)]);
    const count = (name: string, wanted = 0, reported = 0, isDone: (pod: Pod) => unknown): Workload => {
      const own = pods.items.filter(({ metadata }) => metadata.labels?.app === name);
      const strays = own.filter((pod) => !isDone(pod) && !hasEnded(pod)).length;
      return { name, wanted, reported, done: own.filter(isDone).length, strays };
    };
    const isCurrent = (pod: Pod) => isReady(pod) && pod.spec.containers[0]?.image === "web:1";
    return [
      count(WEB.name, web.spec.replicas, web.status?.availableReplicas, isCurrent),
      count(DB.name, db.spec.replicas, db.status?.readyReplicas, isReady),
      ...jobs.items.map(({ metadata, status }) =>
        count(metadata.name, COMPLETIONS, status?.succeeded, (pod) => pod.status?.phase === "Succeeded"),
      ),
    ];
  }

  private setWeb(replicas: number, version: number) {
    const spec = {
      replicas,
      selector: { matchLabels: { app: WEB.name } },
      template: templateOf(WEB.name, `web:${version}`),
    };
    return this.client.apply(Deployments, { metadata: WEB, spec });
  }

  private setDb(replicas: number) {
    const spec = {
      replicas,
      selector: { matchLabels: { app: DB.name } },
      template: templateOf(DB.name, "db"),
    };
    return this.client.apply(StatefulSets, { metadata: DB, spec });
  }

  private async addJob(): Promise<void> {
    const { items } = await this.client.list(Jobs, WORK);
    if (items.filter(({ status }) => !status?.completionTime).length >= JOBS_AT_ONCE_MAX) return;
    const name = `job-${this.changeCount}`;
    const spec = { completions: COMPLETIONS, parallelism: 2, template: templateOf(name, "job", "Never") };
    await this.client.create(Jobs, { metadata: { ...WORK, name }, spec });
  }
}
