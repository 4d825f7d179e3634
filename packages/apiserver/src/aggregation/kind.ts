import {
  type APIService,
  type APIServiceCondition,
  APIServices,
  checkDnsLabel,
  checkDnsSubdomain,
  findCondition,
  timestamp,
  withCondition,
} from "@reddwarf/core";
import { ageColumn, nameColumn } from "../kinds/columns";
import { ALL_METADATA, type Kind } from "../kinds/kind";
import type { Field } from "../validation/field";
import { eachItem, validateOneOf, validateRange } from "../validation/rules";
import { validateServiceReference } from "../webhooks/client-config";
import { DEFAULT_PORT } from "../webhooks/destination";

export const AVAILABLE = "Available";
export const LOCAL: APIServiceCondition = {
  type: AVAILABLE,
  status: "True",
  reason: "Local",
  message: "the API server serves it itself",
};

export const apiServiceKind: Kind<APIService> = {
  resource: APIServices,
  categories: ["api-extensions"],
  // It follows from the spec, and that of the core group ends with a dot.
  checkName: (name) => (/[/%]/.test(name) ? "may not contain '/' or '%'" : undefined),
  takesAnyFinalizer: true,
  updateNeedsVersion: true,

  setDefaults({ spec }) {
    if (spec.service) spec.service.port ??= DEFAULT_PORT;
  },
  prepareCreate({ spec, status }) {
    if (!spec.service) status.conditions = withCondition([], LOCAL, timestamp());
  },
  validate,
  status: {
    keptMetadata: ALL_METADATA,
    validate({ status }, _old, root) {
      eachItem(status.conditions, root.at("status").at("conditions"), (condition, field) =>
        validateOneOf(condition.status, ["True", "False", "Unknown"], field.at("status")),
      );
    },
  },

  columns: [
    nameColumn,
    {
      name: "Service",
      description: "Who serves it.",
      cell: ({ spec: { service } }) =>
        service ? `${service.namespace ?? ""}/${service.name ?? ""}` : "Local",
    },
    { name: "Available", description: "Whether it answers.", cell: availability },
    ageColumn,
  ],
};

function availability({ status: { conditions } }: APIService): string {
  const { status = "Unknown", reason } = findCondition(conditions, AVAILABLE) ?? {};
  return status !== "True" && reason ? `${status} (${reason})` : status;
}

function validate({ metadata: { name }, spec }: APIService, root: Field): void {
  const { group = "", version = "", service, caBundle, insecureSkipTLSVerify } = spec;
  const field = root.at("spec");
  if (name !== `${version}.${group}`)
    root.at("metadata").at("name").invalid(name, `must be ${version}.${group}`);
  if (group) field.at("group").check(group, checkDnsSubdomain);
  else if (version !== "v1") field.at("group").required("only v1 may have none");
  field
    .at("version")
    .check(
      version,
      (text) => checkDnsLabel(text) ?? (/^\d/.test(text) ? "must start with a letter" : undefined),
    );
  validateRange(spec.groupPriorityMinimum, 1, 20_000, field.at("groupPriorityMinimum"));
  validateRange(spec.versionPriority, 1, 1000, field.at("versionPriority"));
  if (service) validateServiceReference(service, field.at("service"));
  else if (caBundle) field.at("caBundle").invalid("…", "needs a service");
  if (insecureSkipTLSVerify && (!service || caBundle))
    field.at("insecureSkipTLSVerify").invalid(true, "needs a service, and excludes caBundle");
}
