import { cloneJson, jsonEqual } from "@reddwarf/core";
import type { Review, Reviewed } from "./review";
import type { Webhook } from "./webhook";

/** Does what waits for a webhook. */
export type Waiting = <T>(work: () => Promise<T>) => Promise<T>;

/** The mutating webhooks of one request, which are called one after another, in at most two passes. */
export class Mutation {
  private passes = 0;
  /** Of those that ask to be called again: the object as each left it. */
  private readonly leftBy = new Map<Webhook, Reviewed | undefined>();

  constructor(
    private readonly webhooks: readonly Webhook[],
    private readonly waiting: Waiting,
  ) {}

  /** Whether it changed the object. The second calls only those whose result another has changed since. */
  async pass(review: Review): Promise<boolean> {
    const before = review.object;
    const isFirst = ++this.passes === 1;
    for (const webhook of this.passes > 2 ? [] : this.webhooks) {
      const isDue =
        isFirst || (this.leftBy.has(webhook) && !jsonEqual(this.leftBy.get(webhook), review.object));
      const call = isDue && webhook.versionFor(review) && (await webhook.callFor(review));
      if (!call) continue;
      review.object = (await this.waiting(call)) ?? review.object;
      if (webhook.spec.reinvocationPolicy === "IfNeeded") this.leftBy.set(webhook, cloneJson(review.object));
    }
    return !jsonEqual(before, review.object);
  }
}
