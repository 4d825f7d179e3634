import {
  type FieldSelectorAttributes,
  LocalSubjectAccessReviews,
  type Resource,
  SelfSubjectAccessReviews,
  SelfSubjectRulesReviews,
  type SubjectAccessReview,
  SubjectAccessReviews,
  type SubjectAccessReviewSpec,
} from "@reddwarf/core";
import { matchUrl } from "../../rest/decode";
import { badRequest, invalid } from "../../rest/errors";
import type { Endpoint } from "../../rest/request";
import type { Services } from "../../rest/services";
import { Field } from "../../validation/field";
import type { Access } from "../access";
import { nodeNameOf } from "../user";
import { reviewEndpoint } from "./review";

/** May I, may they, and what all may I do? The answers reflect every write that any server has answered. */
export function accessReviewEndpoints({ store, authorizer }: Services): Endpoint[] {
  const accessReview = (resource: Resource<SubjectAccessReview>) =>
    reviewEndpoint(resource, async (review, request) => {
      const { spec } = review;
      const isSelf = resource === SelfSubjectAccessReviews;
      if (resource.namespaced) matchUrl(review, request);
      const causes = Field.collect((root) => validate(review, isSelf, request.namespace, root));
      if (causes.length > 0) throw invalid(resource, undefined, causes);
      await store.sync();
      const user = isSelf ? request.user : { username: spec.user ?? "", groups: spec.groups ?? [] };
      const reason = authorizer.reasonToAllow(user, accessIn(spec));
      return { allowed: reason !== undefined, reason: reason || undefined };
    });

  const rulesReview = reviewEndpoint(SelfSubjectRulesReviews, async ({ spec: { namespace } }, { user }) => {
    if (!namespace) throw badRequest("a SelfSubjectRulesReview needs spec.namespace");
    await store.sync();
    const rules = authorizer.rulesOf(user, namespace);
    return {
      resourceRules: rules.filter((rule) => rule.resources),
      nonResourceRules: rules.filter((rule) => rule.nonResourceURLs),
      // What a node may do depends on its pods, and can't be written as rules.
      incomplete: nodeNameOf(user) !== undefined,
    };
  });

  return [
    ...[SubjectAccessReviews, SelfSubjectAccessReviews, LocalSubjectAccessReviews].map(accessReview),
    rulesReview,
  ];
}

function validate(
  review: SubjectAccessReview,
  isSelf: boolean,
  namespace: string | undefined,
  root: Field,
): void {
  const { resourceAttributes, nonResourceAttributes, user, groups } = review.spec;
  const spec = root.at("spec");
  if (!resourceAttributes && !nonResourceAttributes)
    spec.at("resourceAttributes").invalid(null, "either this or nonResourceAttributes must be given");
  if (nonResourceAttributes && (resourceAttributes ?? namespace))
    spec
      .at("nonResourceAttributes")
      .invalid(nonResourceAttributes, "cannot go with a resource or a namespace");
  if (!isSelf && !user && !groups) spec.at("user").invalid("", "a user or a group must be given");
  if (namespace && resourceAttributes && resourceAttributes.namespace !== namespace)
    spec
      .at("resourceAttributes")
      .at("namespace")
      .invalid(resourceAttributes.namespace ?? "", "must be the URL's");
  const isSet = ([key, value]: [string, unknown]) => value && key !== "managedFields" && value !== namespace;
  if (Object.entries(review.metadata).some(isSet))
    root.at("metadata").invalid(review.metadata, "must be empty");
}

function accessIn({ resourceAttributes, nonResourceAttributes }: SubjectAccessReviewSpec): Access {
  if (!resourceAttributes) return { verb: "", path: "", ...nonResourceAttributes };
  const {
    verb = "",
    group = "",
    resource = "",
    subresource,
    namespace,
    name,
    fieldSelector,
  } = resourceAttributes;
  return { verb, group, resource, subresource, namespace, name, fieldSelector: selectorIn(fieldSelector) };
}

/** Leaving out a requirement only widens the question, so those that a field selector can't say are dropped. */
function selectorIn({ rawSelector, requirements = [] }: FieldSelectorAttributes = {}): string {
  const equalities = requirements.flatMap(({ key, operator, values = [] }) =>
    operator === "In" && values.length === 1 ? [[key, ...values].map(escapeTerm).join("=")] : [],
  );
  return rawSelector ?? equalities.join();
}

const escapeTerm = (text: string) => text.replace(/[\\,=]/g, "\\$&");
