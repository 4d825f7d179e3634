import { setImmediate } from "node:timers/promises";
import {
  Namespaces,
  qualifiedName,
  Secrets,
  StatusError,
  type ValidatingAdmissionPolicy,
  type ValidatingAdmissionPolicyBinding,
} from "@reddwarf/core";
import { REDACTED } from "@reddwarf/daemon";
import { loadCel } from "../../cel/load";
import { DENIAL_CODES } from "../../kinds/admission/policy";
import { lookUp } from "../../kinds/storage";
import { forbidden } from "../../rest/errors";
import { bindingsFor } from "./expressions";
import { matchedVersion } from "./matching";
import { findKind, Misconfigured, paramsFor } from "./params";
import { CompiledPolicy, type Findings, type Violation } from "./policy";
import { admissionRequest, type Review, type Version } from "./review";
import type { Surroundings } from "./surroundings";

const FAILURES_KEY = "validation.policy.admission.k8s.io/validation_failure";
const FAILURES_MAX = 32;

const compiled = new WeakMap<ValidatingAdmissionPolicy, CompiledPolicy>();

/** A policy under one of its bindings. */
export class BoundPolicy {
  private readonly title: string;

  constructor(
    private readonly surroundings: Surroundings,
    private readonly policy: ValidatingAdmissionPolicy,
    private readonly binding: ValidatingAdmissionPolicyBinding,
  ) {
    this.title = `ValidatingAdmissionPolicy '${policy.metadata.name}' with binding '${binding.metadata.name}'`;
  }

  versionFor(review: Review): Version | undefined {
    const { store } = this.surroundings;
    const version = matchedVersion(store, this.policy.spec.matchConstraints ?? { resourceRules: [] }, review);
    return version && matchedVersion(store, this.binding.spec.matchResources ?? {}, review) && version;
  }

  /** Warns and logs as the binding says, and resolves with the refusals. */
  async judge(review: Review): Promise<StatusError[]> {
    const { validationActions: actions = [] } = this.binding.spec;
    let findings;
    try {
      findings = await this.evaluate(review);
    } catch (error) {
      if (!(error instanceof Misconfigured)) throw error;
      const message = `failed to configure binding: ${error.message}`;
      return this.policy.spec.failurePolicy === "Ignore" ? [] : [this.refusal(review, { message })];
    }
    const violations = findings.flatMap((each) => each.violations);
    if (actions.includes("Warn"))
      for (const { message } of violations)
        review.options.warnings.add(`Validation failed for ${this.title}: ${message}`);
    for (const { violations, annotations } of findings)
      this.audit(review, { violations: actions.includes("Audit") ? violations : [], annotations });
    return actions.includes("Deny") ? violations.map((violation) => this.refusal(review, violation)) : [];
  }

  /** Once for each of its parameter objects. */
  private async evaluate(review: Review): Promise<Findings[]> {
    const { store, authorizer, customEndpoints } = this.surroundings;
    const { policy, binding } = this;
    const version = this.versionFor(review);
    if (!version) return [];
    const namespace = review.resource.namespaced ? review.namespace : undefined;
    const paramKind = policy.spec.paramKind && findKind(policy.spec.paramKind, customEndpoints);
    const { paramRef } = binding.spec;
    const params =
      paramKind && paramRef ? await paramsFor(store, paramKind, paramRef, review.namespace) : [null];
    const request = await admissionRequest(review, version);
    await loadCel();

    const program = compiled.get(policy) ?? new CompiledPolicy(policy.spec);
    compiled.set(policy, program);
    const bindings = bindingsFor(
      authorizer,
      request,
      namespace ? lookUp(store, Namespaces, { name: namespace }) : undefined,
    );
    const findings = [];
    for (const each of params) {
      // Each policy and parameter has an allowance of its own, so other requests get their turn in between.
      await setImmediate();
      findings.push(program.judge({ ...bindings, params: each }));
    }
    return findings;
  }

  /** To the request's audit event, or else to the server's own log. */
  private audit(review: Review, findings: Findings): void {
    const { operation, resource, namespace, name, options } = review;
    const { violations, annotations = {} } = resource === Secrets ? withoutText(findings) : findings;
    if (violations.length + Object.keys(annotations).length === 0) return;
    if (options.auditAnnotations) {
      this.annotate(options.auditAnnotations, { violations, annotations });
      return;
    }
    if (options.dryRun) return;
    const request = {
      user: options.user.username,
      operation,
      resource: qualifiedName(resource),
      namespace,
      object: name,
    };
    this.surroundings.logger.info({ ...request, violations, annotations }, `audit of ${this.title}`);
  }

  private annotate(event: Map<string, string>, { violations, annotations = {} }: Findings): void {
    const [policy, binding] = [this.policy.metadata.name, this.binding.metadata.name];
    for (const [key, value] of Object.entries(annotations)) event.set(`${policy}/${key}`, value);
    if (violations.length === 0) return;
    const { validationActions } = this.binding.spec;
    const failures = violations.map(({ message }) => ({ message, policy, binding, validationActions }));
    const earlier = JSON.parse(event.get(FAILURES_KEY) ?? "[]") as object[];
    // A write that begins again is judged again.
    const distinct = new Set([...earlier, ...failures].map((failure) => JSON.stringify(failure)));
    event.set(FAILURES_KEY, `[${[...distinct].slice(0, FAILURES_MAX).join()}]`);
  }

  private refusal({ resource, name }: Review, { message: why, reason = "Invalid" }: Violation): StatusError {
    const cause = `${this.title} denied request: ${why}`;
    const { message, details } = forbidden(resource, name, cause, [{ message: cause }]);
    return new StatusError(DENIAL_CODES[reason] ?? 422, reason, message, details);
  }
}

/** An expression can copy a Secret's data into a message or an annotation. */
function withoutText({ violations, annotations = {} }: Findings): Findings {
  return {
    violations: violations.map(({ reason }) => ({ reason, message: REDACTED })),
    annotations: Object.fromEntries(Object.keys(annotations).map((key) => [key, REDACTED])),
  };
}
