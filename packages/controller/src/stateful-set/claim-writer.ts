import { type ControllerContext, ignoreNotFound } from "@reddwarf/client";
import { keyOf, PersistentVolumeClaims, type StatefulSet, StatefulSets } from "@reddwarf/core";
import { isRefusal } from "../shared/errors";
import { inParallel } from "../shared/in-parallel";
import { byController, controllerKey } from "../shared/ownership";
import type { Claims, ClaimStep } from "./claims";

export class ClaimWriter {
  private readonly claims;

  constructor(private readonly context: ControllerContext) {
    this.claims = context.watchSet.watch(PersistentVolumeClaims);
  }

  of(set: StatefulSet): Claims {
    const { cache } = this.claims;
    const { namespace, uid } = set.metadata;
    return {
      named: (name) => cache.get(keyOf({ namespace, name })),
      owned: cache.index(byController)(controllerKey(set, uid)),
    };
  }

  async apply(set: StatefulSet, steps: readonly ClaimStep[]): Promise<void> {
    await inParallel(steps, async (step) => {
      if (step.op === "create") return this.create(set, step.claim);
      const { metadata } = step.claim;
      const patch = { metadata: { resourceVersion: metadata.resourceVersion, ownerReferences: step.owners } };
      await this.claims.shows(
        await this.context.client.patch(PersistentVolumeClaims, metadata, patch).catch(ignoreNotFound),
      );
    });
  }

  private async create(set: StatefulSet, draft: ClaimStep["claim"]): Promise<void> {
    const { client, events } = this.context;
    try {
      const claim = await client.create(PersistentVolumeClaims, draft);
      const message = `Created claim: ${claim.metadata.name}`;
      events.record(StatefulSets, set, { type: "Normal", reason: "SuccessfulCreate", message });
      await this.claims.shows(claim);
    } catch (error) {
      if (isRefusal(error) && error.code !== 409) {
        const message = `Error creating a claim: ${error.message}`;
        events.record(StatefulSets, set, { type: "Warning", reason: "FailedCreate", message });
      }
      throw error;
    }
  }
}
