import {
  checkDnsLabel,
  checkDnsSubdomain,
  type MutatingWebhook,
  type MutatingWebhookConfiguration,
  MutatingWebhookConfigurations,
  type Resource,
  type SyntaxCheck,
  ValidatingWebhookConfigurations,
} from "@reddwarf/core";
import { compileConditions, declarations } from "../../admission/hooks/expressions";
import type { Allowance } from "../../cel/engine";
import { loadedCel } from "../../cel/load";
import type { Field } from "../../validation/field";
import {
  eachItem,
  repeatFinder,
  requireOneOf,
  requireText,
  validateOneOf,
  validateRange,
} from "../../validation/rules";
import { validateClientConfig } from "../../webhooks/client-config";
import { DEFAULT_PORT } from "../../webhooks/destination";
import { ageColumn, nameColumn } from "../columns";
import type { Kind } from "../kind";
import {
  FAILURE_POLICIES,
  setMatchDefaults,
  validateMatch,
  validateMatchConditions,
  validateRule,
  withCel,
} from "./matching";

export const REVIEW_VERSIONS = ["v1", "v1beta1"];

export const mutatingWebhookConfigurationKind = configurationKind(MutatingWebhookConfigurations);
export const validatingWebhookConfigurationKind = configurationKind(ValidatingWebhookConfigurations);

function configurationKind(
  resource: Resource<MutatingWebhookConfiguration>,
): Kind<MutatingWebhookConfiguration> {
  return {
    resource,
    categories: ["api-extensions"],
    takesAnyFinalizer: true,
    updateNeedsVersion: true,
    aroundWrite: withCel,

    setDefaults({ webhooks = [] }) {
      for (const webhook of webhooks) {
        setMatchDefaults(webhook, [webhook.rules]);
        webhook.failurePolicy ??= "Fail";
        webhook.timeoutSeconds ??= 10;
        if (webhook.clientConfig.service) webhook.clientConfig.service.port ??= DEFAULT_PORT;
        if (resource === MutatingWebhookConfigurations) webhook.reinvocationPolicy ??= "Never";
      }
    },
    validate({ webhooks }, root) {
      const isRepeat = repeatFinder();
      const allowance = new (loadedCel().Allowance)();
      eachItem(webhooks, root.at("webhooks"), (webhook, field) => {
        validateWebhook(webhook, allowance, field);
        if (webhook.name && isRepeat(webhook.name)) field.at("name").duplicate(webhook.name);
      });
    },
    desiredState: ({ webhooks }) => webhooks,

    columns: [
      nameColumn,
      {
        name: "Webhooks",
        type: "integer",
        description: "How many it has.",
        cell: ({ webhooks = [] }) => webhooks.length,
      },
      ageColumn,
    ],
  };
}

const checkName: SyntaxCheck = (name) =>
  checkDnsSubdomain(name) ??
  (name.split(".").length < 3
    ? "should be a domain with at least three segments separated by dots"
    : undefined);

function validateWebhook(webhook: MutatingWebhook, allowance: Allowance, field: Field): void {
  const { matchConditions = [] } = webhook;
  requireText(webhook.name, field.at("name"), checkName);
  validateClientConfig(webhook.clientConfig, field.at("clientConfig"));
  eachItem(webhook.rules, field.at("rules"), validateRule);
  validateMatch(webhook, field);
  validateMatchConditions(
    matchConditions,
    compileConditions(matchConditions, declarations(), allowance),
    field.at("matchConditions"),
  );
  validateOneOf(webhook.failurePolicy, FAILURE_POLICIES, field.at("failurePolicy"));
  validateOneOf(webhook.reinvocationPolicy, ["IfNeeded", "Never"], field.at("reinvocationPolicy"));
  requireOneOf(webhook.sideEffects, ["None", "NoneOnDryRun"], field.at("sideEffects"));
  validateRange(webhook.timeoutSeconds, 1, 30, field.at("timeoutSeconds"));
  validateReviewVersions(webhook.admissionReviewVersions, field.at("admissionReviewVersions"));
}

function validateReviewVersions(versions: readonly string[] | null, field: Field): void {
  const wanted = `must include one of ${REVIEW_VERSIONS.join(", ")}`;
  if (!versions?.length) {
    field.required(wanted);
    return;
  }
  const isRepeat = repeatFinder();
  eachItem(versions, field, (version, at) => {
    if (isRepeat(version)) at.invalid(version, "duplicate version");
    else at.check(version, checkDnsLabel);
  });
  if (!versions.some((version) => REVIEW_VERSIONS.includes(version))) field.invalid(versions, wanted);
}
