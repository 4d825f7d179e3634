import { setImmediate } from "node:timers/promises";
import {
  isJsonObject,
  type Json,
  type JsonObject,
  type MatchResources,
  type MutatingWebhook,
  Secrets,
  type Status,
  StatusError,
} from "@reddwarf/core";
import { REDACTED } from "@reddwarf/daemon";
import { loadCel } from "../../cel/load";
import { REVIEW_VERSIONS } from "../../kinds/admission/webhook-configuration";
import { jsonPatch } from "../../patch/json-patch";
import { forbidden } from "../../rest/errors";
import { normalize } from "../../schema/normalize";
import { structNamed } from "../../schema/table";
import { callWebhook, describeFailure } from "../../webhooks/caller";
import { bindingsFor, compileConditions, conditionsHold, declarations, type Expression } from "./expressions";
import { matchedVersion } from "./matching";
import { type AdmissionRequest, admissionRequest, type Review, type Reviewed, type Version } from "./review";
import type { Surroundings } from "./surroundings";

/** Of the requests that the server works on at once, so that a webhook which hangs can't take up them all. */
const SHARE_OF_REQUESTS = 1 / 4;
const ANNOTATIONS_MAX = 32;
const ANNOTATION_LENGTH_MAX = 4096;
const SECONDS = [0.005, 0.025, 0.1, 0.5, 2.5, 10];

interface Answer {
  readonly denial: Status | undefined;
  readonly patch: readonly Json[];
  readonly warnings: readonly string[];
  readonly auditAnnotations: readonly (readonly [key: string, value: string])[];
}

/** Makes the call. It resolves with the object if the webhook has patched it, and throws its denial. */
export type Call = () => Promise<Reviewed | undefined>;

/** One webhook of a configuration. */
export class Webhook {
  private readonly match: MatchResources;
  private callsUnderWay = 0;
  private conditions: readonly Expression[] | undefined;

  constructor(
    private readonly surroundings: Surroundings,
    readonly spec: MutatingWebhook,
    private readonly isMutating: boolean,
  ) {
    this.match = { ...spec, resourceRules: spec.rules ?? [] };
  }

  /** As far as can be told without its match conditions. */
  versionFor(review: Review): Version | undefined {
    return matchedVersion(this.surroundings.store, this.match, review);
  }

  /** Undefined if the request is none of its business. */
  async callFor(review: Review): Promise<Call | undefined> {
    const version = this.versionFor(review);
    const request = version && (await admissionRequest(review, version));
    if (!request || !(await this.meetsConditions(review, request))) return undefined;
    return async () => {
      if (this.callsUnderWay >= this.surroundings.maxRequestsInflight * SHARE_OF_REQUESTS) {
        const message = `admission webhook "${this.spec.name}" has ${this.callsUnderWay} calls to answer; try again`;
        throw new StatusError(429, "TooManyRequests", message, { retryAfterSeconds: 1 });
      }
      this.callsUnderWay++;
      const answer = await this.ask(request).finally(() => this.callsUnderWay--);
      if (!answer) return undefined;
      for (const warning of answer.warnings) review.options.warnings.add(warning);
      // It could copy a Secret's data into them.
      for (const [key, value] of answer.auditAnnotations)
        review.options.auditAnnotations?.set(
          `${this.spec.name}/${key}`,
          review.resource === Secrets ? REDACTED : value,
        );
      if (answer.denial) throw this.refusal(answer.denial);
      return answer.patch.length > 0 ? this.patched(review, version, request, answer.patch) : undefined;
    };
  }

  private async meetsConditions(review: Review, request: AdmissionRequest): Promise<boolean> {
    const { matchConditions, failurePolicy } = this.spec;
    if (!matchConditions) return true;
    const { Allowance } = await loadCel();
    // Each webhook has an allowance of its own, so other requests get their turn in between.
    await setImmediate();
    this.conditions ??= compileConditions(matchConditions, declarations());
    const verdict = conditionsHold(this.conditions, new Allowance(), () =>
      bindingsFor(this.surroundings.authorizer, request),
    );
    if (verdict instanceof Error && failurePolicy !== "Ignore")
      throw forbidden(review.resource, review.name, verdict.message);
    return verdict === true;
  }

  /** Undefined if the call failed, and that is to be ignored. */
  private async ask(request: AdmissionRequest): Promise<Answer | undefined> {
    const { name, clientConfig, admissionReviewVersions, timeoutSeconds = 10, failurePolicy } = this.spec;
    const version = admissionReviewVersions.find((each) => REVIEW_VERSIONS.includes(each)) ?? "v1";
    const sent = { kind: "AdmissionReview", apiVersion: `admission.k8s.io/${version}`, request };
    const startedMs = performance.now();
    let result = "failed";
    try {
      const received = await callWebhook(this.surroundings.store, clientConfig, sent, {
        timeoutMs: timeoutSeconds * 1000,
      });
      if (!isJsonObject(received.response)) throw new Error("its answer has no response");
      if (version === "v1") this.checkEnvelope(sent, received, received.response);
      const answer = readAnswer(received.response, this.isMutating);
      result = answer.denial ? "denied" : "allowed";
      return answer;
    } catch (error) {
      if (failurePolicy === "Ignore") return undefined;
      throw internalError(`failed calling webhook "${name}": ${describeFailure(error)}`);
    } finally {
      const help = "Time that calls to an admission webhook took.";
      const labels = { webhook: name, result };
      const observe = this.surroundings.metrics.histogram(
        "reddwarf_apiserver_webhook_duration_seconds",
        help,
        SECONDS,
        labels,
      );
      observe((performance.now() - startedMs) / 1000);
    }
  }

  private checkEnvelope(
    sent: { kind: string; apiVersion: string; request: AdmissionRequest },
    { kind, apiVersion }: JsonObject,
    { uid, patch, patchType }: JsonObject,
  ): void {
    if (kind !== sent.kind || apiVersion !== sent.apiVersion)
      throw new Error(`its answer is not an ${sent.kind} of ${sent.apiVersion}`);
    if (uid !== sent.request.uid) throw new Error("response.uid is not that of the request");
    if (!this.isMutating && (patch || patchType)) throw new Error("a validating webhook may not patch");
    if (patch ? patchType !== "JSONPatch" : patchType)
      throw new Error('response.patch and the patchType "JSONPatch" must come together');
  }

  private refusal({ code = 0, reason = "", message, details }: Status): StatusError {
    const why = message || reason ? `: ${message || reason}` : " without explanation";
    return new StatusError(
      code >= 400 && code <= 599 ? code : 400,
      reason,
      `admission webhook "${this.spec.name}" denied the request${why}`,
      details,
    );
  }

  /** A patch that can't be applied fails the request whatever the failure policy, as in Kubernetes. */
  private async patched(
    review: Review,
    version: Version,
    { object }: AdmissionRequest,
    patch: readonly Json[],
  ) {
    try {
      if (!object) throw new Error("this operation has no object to patch");
      const result = jsonPatch(object as JsonObject, patch as Json[]);
      if (!isJsonObject(result)) throw new Error("the result is not an object");
      return review.conform((await version.from(result)) as JsonObject);
    } catch (error) {
      throw internalError(
        `the patch of admission webhook "${this.spec.name}" failed: ${describeFailure(error)}`,
      );
    }
  }
}

function readAnswer(
  { allowed, status, patch, warnings, auditAnnotations }: JsonObject,
  isMutating: boolean,
): Answer {
  const operations: unknown =
    allowed === true &&
    isMutating &&
    patch &&
    JSON.parse(Buffer.from(typeof patch === "string" ? patch : "", "base64").toString());
  if (operations && !Array.isArray(operations)) throw new Error("response.patch is not a JSON patch");
  return {
    denial: allowed === true ? undefined : normalize(structNamed("Status"), status ?? null).object,
    patch: (operations || []) as Json[],
    warnings: Array.isArray(warnings) ? warnings.filter((each) => typeof each === "string") : [],
    auditAnnotations: Object.entries(isJsonObject(auditAnnotations) ? auditAnnotations : {})
      .flatMap(([key, value]) =>
        typeof value === "string" && key.length + value.length <= ANNOTATION_LENGTH_MAX
          ? [[key, value] as const]
          : [],
      )
      .slice(0, ANNOTATIONS_MAX),
  };
}

function internalError(message: string): StatusError {
  return new StatusError(500, "InternalError", `Internal error occurred: ${message}`, {
    causes: [{ message }],
  });
}
