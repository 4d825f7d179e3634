import {
  type ApiObject,
  type MutatingWebhook,
  type MutatingWebhookConfiguration,
  MutatingWebhookConfigurations,
  qualifiedName,
  type Resource,
  ValidatingAdmissionPolicies,
  ValidatingAdmissionPolicyBindings,
  ValidatingWebhookConfigurations,
} from "@reddwarf/core";
import { keyFor, lookUp, lookUpAll } from "../../kinds/storage";
import { admit, type AdmissionPlugin, type Attempt } from "../admission";
import { Renamed, reviewOf, takeBack } from "./attempts";
import { BoundPolicy } from "./bound-policy";
import { Mutation, type Waiting } from "./mutation";
import type { Review, Reviewed } from "./review";
import type { Surroundings } from "./surroundings";
import { type Call, Webhook } from "./webhook";

const POLICY_KINDS: readonly Resource<unknown>[] = [
  ValidatingAdmissionPolicies,
  ValidatingAdmissionPolicyBindings,
];
const CONFIGURATIONS = [MutatingWebhookConfigurations, ValidatingWebhookConfigurations, ...POLICY_KINDS].map(
  qualifiedName,
);

interface Configured {
  readonly mutating: readonly Webhook[];
  readonly validating: readonly Webhook[];
  readonly policies: readonly BoundPolicy[];
}

/** A webhook keeps the count of its calls when another configuration changes. */
const known = new WeakMap<MutatingWebhook, Webhook>();

const plainly: Waiting = (work) => work();

/** The admission that users configure: mutating webhooks, then policies, then validating webhooks. */
export class Hooks {
  private known: { revision: number; configured: Configured | undefined } = {
    revision: -1,
    configured: undefined,
  };

  constructor(private readonly surroundings: Surroundings) {}

  /** Whether there is nothing to ask. */
  get isIdle(): boolean {
    return !this.configured();
  }

  /** `builtIn` are the plugins before it, which get another look at what a webhook has changed. */
  plugin(builtIn: readonly AdmissionPlugin[]): AdmissionPlugin {
    return {
      mutate: (attempt) => {
        if (attempt.options.skipsHooks || !this.configured()?.mutating.length) return undefined;
        return this.mutateStored(attempt, builtIn);
      },
      validate: (attempt) => {
        if (attempt.options.skipsHooks === "all" || this.isIdle) return undefined;
        return this.validate(reviewOf(attempt, "validate"), this.withoutLock(attempt));
      },
    };
  }

  /** For a request whose object is not stored, such as a binding. Resolves with the object as it is to be used. */
  async review<T extends Reviewed>(review: Review & { object: T }): Promise<T> {
    if (this.isIdle) return review.object;
    const mutation = new Mutation(this.webhooksFor(review, "mutating"), plainly);
    if (await mutation.pass(review)) await mutation.pass(review);
    await this.validate(review, plainly);
    return review.object;
  }

  private async mutateStored(attempt: Attempt, builtIn: readonly AdmissionPlugin[]): Promise<void> {
    const { object } = attempt;
    const { name } = object.metadata;
    let review = reviewOf(attempt, "mutate");
    const mutation = new Mutation(this.webhooksFor(review, "mutating"), this.withoutLock(attempt));
    while (await mutation.pass(review)) {
      takeBack(attempt, review);
      await admit(builtIn, "mutate", attempt);
      if (object.metadata.name !== name) throw new Renamed(object);
      review = reviewOf(attempt, "mutate");
    }
  }

  private async validate(review: Review, waiting: Waiting): Promise<void> {
    const policies = POLICY_KINDS.includes(review.resource) ? [] : (this.configured()?.policies ?? []);
    const refusals = [];
    for (const policy of policies)
      if (policy.versionFor(review)) refusals.push(...(await policy.judge(review)));
    if (refusals[0]) throw refusals[0];

    const webhooks = this.webhooksFor(review, "validating").filter((webhook) => webhook.versionFor(review));
    const calls: Call[] = [];
    for (const webhook of webhooks) {
      const call = await webhook.callFor(review);
      if (call) calls.push(call);
    }
    if (calls.length === 0) return;
    const outcomes = await waiting(() => Promise.allSettled(calls.map((call) => call())));
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  }

  /** None judges the configuration of admission, or a broken one could not be removed. */
  private webhooksFor({ resource }: Review, phase: "mutating" | "validating"): readonly Webhook[] {
    return resource.group === MutatingWebhookConfigurations.group ? [] : (this.configured()?.[phase] ?? []);
  }

  /** A webhook may be slow, and may itself write the object that it is asked about. */
  private withoutLock({ kind, object }: Attempt): Waiting {
    const key = keyFor(kind, object.metadata);
    return (work) => this.surroundings.store.stepOut(key, work);
  }

  private configured(): Configured | undefined {
    let revision = 0;
    for (const collection of CONFIGURATIONS)
      revision = Math.max(revision, this.surroundings.store.revisionOf(collection));
    if (revision !== this.known.revision) this.known = { revision, configured: read(this.surroundings) };
    return this.known.configured;
  }
}

function read(surroundings: Surroundings): Configured | undefined {
  const { store } = surroundings;
  const byName = <T extends ApiObject>(resource: Resource<T>) =>
    lookUpAll(store, resource).sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  const webhooksOf = (resource: Resource<MutatingWebhookConfiguration>) =>
    byName(resource)
      .flatMap(({ webhooks = [] }) => webhooks)
      .map((spec) => {
        const isMutating = resource === MutatingWebhookConfigurations;
        const webhook = known.get(spec) ?? new Webhook(surroundings, spec, isMutating);
        known.set(spec, webhook);
        return webhook;
      });
  const configured = {
    mutating: webhooksOf(MutatingWebhookConfigurations),
    validating: webhooksOf(ValidatingWebhookConfigurations),
    policies: byName(ValidatingAdmissionPolicyBindings).flatMap((binding) => {
      const policy = lookUp(store, ValidatingAdmissionPolicies, { name: binding.spec.policyName ?? "" });
      return policy ? new BoundPolicy(surroundings, policy, binding) : [];
    }),
  };
  return Object.values(configured).some((list) => list.length > 0) ? configured : undefined;
}
