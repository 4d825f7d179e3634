import { type ControllerContext, ignoreNotFound, type Trigger } from "@reddwarf/client";
import { type ControllerRevision, ControllerRevisions, keyOf } from "@reddwarf/core";
import { isNamespaceTerminating, isRefusal } from "../shared/errors";
import { inParallel } from "../shared/in-parallel";
import { Ownership } from "../shared/ownership";
import { writeStatus } from "../shared/status";
import { beyondHistory, plan, type Versioned, type VersionedKind } from "./plan";

/** Keeps the ControllerRevisions of one kind. */
export class History<T extends Versioned> {
  private readonly ownership;
  private readonly revisions;

  constructor(
    private readonly kind: VersionedKind<T>,
    private readonly context: ControllerContext,
  ) {
    this.ownership = new Ownership(kind.resource, ControllerRevisions, context);
    this.revisions = context.watchSet.watch(ControllerRevisions);
  }

  orphanTrigger(): Trigger {
    return this.ownership.orphanTrigger();
  }

  of(set: T): ControllerRevision[] {
    return this.ownership.ownedBy(set);
  }

  /** Resolves with the revision that holds the set's template, or with nothing if this pass can't go on. */
  async record(set: T): Promise<ControllerRevision | undefined> {
    const { client, events } = this.context;
    const { namespace, deletionTimestamp } = set.metadata;
    if (!(await this.ownership.claim(set))) return undefined;
    const isNameTaken = (name: string) => this.revisions.cache.get(keyOf({ namespace, name })) !== undefined;
    const step = plan(this.kind, set, this.of(set), isNameTaken);
    if (step.op === "keep") return step.revision;
    if (deletionTimestamp) return undefined;
    if (step.op === "rehash") {
      const collisionCount = (set.status.collisionCount ?? 0) + 1;
      await writeStatus(this.kind.resource, set, { ...set.status, collisionCount }, this.context);
      return undefined;
    }
    try {
      const revision = await (step.op === "create"
        ? client.create(ControllerRevisions, step.revision)
        : client.update(ControllerRevisions, step.revision));
      await this.revisions.shows(revision);
      return revision;
    } catch (error) {
      if (isNamespaceTerminating(error)) return undefined;
      if (isRefusal(error) && error.code !== 409) {
        const message = `Error recording the template as a revision: ${error.message}`;
        events.record(this.kind.resource, set, { type: "Warning", reason: "FailedCreate", message });
      }
      throw error;
    }
  }

  async prune(set: T, isInUse: (revision: ControllerRevision) => boolean): Promise<void> {
    if (set.metadata.deletionTimestamp) return;
    await inParallel(beyondHistory(set, this.of(set), isInUse), ({ metadata }) =>
      this.context.client.delete(ControllerRevisions, metadata).catch(ignoreNotFound),
    );
  }
}
