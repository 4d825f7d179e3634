import {
  backoffMs,
  type Client,
  type ControllerContext,
  isServed,
  pause,
  resourcePath,
} from "@reddwarf/client";
import {
  BINDING_BATCH_SIZE_MAX,
  type BindingBatch,
  BindingBatches,
  type Pod,
  type PodBinding,
  Pods,
  StatusError,
} from "@reddwarf/core";

export type BindOutcome =
  | { readonly kind: "bound" }
  /** The pod is known to be there still, and without a node. */
  | { readonly kind: "failed"; readonly cause: string }
  /** The pod is gone, or has a node although this binding got no yes. */
  | { readonly kind: "overtaken" };

interface Pending {
  readonly binding: PodBinding;
  readonly settle: (outcome: BindOutcome | Promise<BindOutcome>) => void;
}

/** Two, so that the server has the next batch at hand while it syncs one to disk. */
const BATCHES_IN_FLIGHT_MAX = 2;
const SINGLES_IN_FLIGHT_MAX = 32;
const ASK_AGAIN = { firstMs: 100, maxMs: 3000 };
const BOUND: BindOutcome = { kind: "bound" };

/** Where discovery can't be had, batches get a try: the binder gives them up if they are refused. */
export function offersBatches(client: Client): Promise<boolean> {
  return isServed(client, BindingBatches).catch(() => true);
}

/** Sends a binding at once when there is a free slot. Those that had to wait go out together. */
export class Binder {
  private readonly backlog: Pending[] = [];
  private inFlight = 0;

  constructor(
    private readonly context: Pick<ControllerContext, "client" | "logger" | "signal">,
    private inBatches: boolean,
  ) {}

  /** Never rejects. */
  bind({ metadata: { namespace = "", name, uid } }: Pod, nodeName: string): Promise<BindOutcome> {
    return new Promise((settle) => {
      const isFirst = this.backlog.push({ binding: { namespace, name, uid, nodeName }, settle }) === 1;
      if (isFirst) queueMicrotask(() => this.dispatch());
    });
  }

  private dispatch(): void {
    const slots = this.inBatches ? BATCHES_IN_FLIGHT_MAX : SINGLES_IN_FLIGHT_MAX;
    while (this.backlog.length > 0 && this.inFlight < slots) {
      const sent = this.inBatches
        ? this.sendBatch(this.backlog.splice(0, BINDING_BATCH_SIZE_MAX))
        : Promise.all(this.backlog.splice(0, 1).map((pending) => this.sendSingle(pending)));
      this.inFlight++;
      void sent.then(() => {
        this.inFlight--;
        this.dispatch();
      });
    }
  }

  private async sendBatch(batch: Pending[]): Promise<void> {
    const { client, logger } = this.context;
    try {
      const body: BindingBatch = { bindings: batch.map(({ binding }) => binding) };
      const answer = (await client.transport.request(
        "POST",
        resourcePath(BindingBatches),
        body,
      )) as BindingBatch;
      for (const [index, { binding, settle }] of batch.entries()) {
        const failure = answer.failures?.[index];
        settle(failure === null ? BOUND : this.findOut(binding, StatusError.from(failure ?? {})));
      }
    } catch (error) {
      if (isUnavailable(error)) {
        logger.warn({ error: String(error) }, "batches of bindings are refused; binding pods one by one");
        this.inBatches = false;
        this.backlog.unshift(...batch);
      } else {
        for (const { binding, settle } of batch) settle(this.findOut(binding, error));
      }
    }
  }

  private async sendSingle({ binding, settle }: Pending): Promise<void> {
    const { namespace, name, uid, nodeName } = binding;
    const path = resourcePath(Pods, { namespace, name, subresource: "binding" });
    const target = { kind: "Node", name: nodeName };
    const body = { apiVersion: "v1", kind: "Binding", metadata: { namespace, name, uid }, target };
    try {
      await this.context.client.transport.request("POST", path, body);
      settle(BOUND);
    } catch (error) {
      settle(this.findOut(binding, error));
    }
  }

  /** A binding whose answer was lost may have been made. Freeing its room on a guess would overfill the node. */
  async findOut(binding: PodBinding, error: unknown): Promise<BindOutcome> {
    const { client, signal } = this.context;
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        const pod = await client.find(Pods, binding);
        if (!pod || pod.metadata.uid !== binding.uid || pod.spec.nodeName) break;
        return { kind: "failed", cause: error instanceof Error ? error.message : String(error) };
      } catch {
        await pause(backoffMs(ASK_AGAIN, failures), signal);
      }
    }
    return { kind: "overtaken" };
  }
}

function isUnavailable(error: unknown): boolean {
  return error instanceof StatusError && [403, 404, 405].includes(error.code);
}
