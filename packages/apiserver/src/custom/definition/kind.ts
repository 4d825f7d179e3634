import {
  type CustomResourceDefinition,
  type CustomResourceDefinitionCondition,
  CustomResourceDefinitions,
  timestamp,
  withCondition,
} from "@reddwarf/core";
import { createdAtColumn, nameColumn } from "../../kinds/columns";
import { ALL_METADATA, type Kind } from "../../kinds/kind";
import { checks, withChecks } from "../load-checks";
import { approvalCondition, claimedNames } from "./names";

/** It keeps a deleted CRD until its objects are gone. */
export const CLEANUP_FINALIZER = "customresourcecleanup.apiextensions.k8s.io";

export const definitionKind: Kind<CustomResourceDefinition> = {
  resource: CustomResourceDefinitions,
  shortNames: ["crd", "crds"],
  categories: ["api-extensions"],
  takesAnyFinalizer: true,
  updateNeedsVersion: true,
  returnsDeleted: true,

  aroundWrite: withChecks,
  setDefaults({ spec }) {
    const { names } = spec;
    if (names.kind) {
      names.singular ??= names.kind.toLowerCase();
      names.listKind ??= `${names.kind}List`;
    }
    spec.conversion ??= { strategy: "None" };
    const service = spec.conversion.webhook?.clientConfig?.service;
    if (service) service.port ??= 443;
  },
  prepareCreate: prepare,
  prepareUpdate(definition) {
    definition.status = { ...definition.status };
    prepare(definition);
  },
  validateCreate: (definition, root) => checks().validateDefinition(definition, undefined, root),
  validateUpdate: (definition, old, root) => checks().validateDefinition(definition, old, root),
  warnings: (definition) => checks().definitionWarnings(definition),
  desiredState: ({ spec }) => spec,
  claims: claimedNames,

  prepareDeletion(definition) {
    const { metadata } = definition;
    // Its spec is the same, and so its watches go on, to see the objects go.
    metadata.generation = (metadata.generation ?? 1) - 1;
    metadata.deletionGracePeriodSeconds = undefined;
    metadata.finalizers = [...new Set(metadata.finalizers).add(CLEANUP_FINALIZER)];
    setCondition(definition, {
      type: "Terminating",
      status: "True",
      reason: "InstanceDeletionPending",
      message: "its objects are being deleted",
    });
  },

  status: { keptMetadata: ALL_METADATA, prepare: establish },
  columns: [nameColumn, createdAtColumn],
};

function prepare(definition: CustomResourceDefinition): void {
  const { spec, status } = definition;
  const storage = (spec.versions as typeof spec.versions | null)?.find((version) => version.storage);
  if (storage) status.storedVersions = [...new Set(status.storedVersions).add(storage.name)];
  establish(definition);
}

/** Its names are claimed in its own commit, so a CRD that is stored is served. */
function establish(definition: CustomResourceDefinition): void {
  definition.status.acceptedNames = definition.spec.names;
  const approval = approvalCondition(definition);
  if (approval) setCondition(definition, approval);
  setCondition(definition, {
    type: "NamesAccepted",
    status: "True",
    reason: "NoConflicts",
    message: "no conflicts found",
  });
  setCondition(definition, {
    type: "Established",
    status: "True",
    reason: "InitialNamesAccepted",
    message: "the initial names have been accepted",
  });
}

export function noteCleanedUp(definition: CustomResourceDefinition): void {
  const others = definition.metadata.finalizers?.filter((name) => name !== CLEANUP_FINALIZER);
  definition.metadata.finalizers = others?.length ? others : undefined;
  setCondition(definition, {
    type: "Terminating",
    status: "False",
    reason: "InstanceDeletionCompleted",
    message: "its objects are gone",
  });
}

function setCondition(
  { status }: CustomResourceDefinition,
  condition: CustomResourceDefinitionCondition,
): void {
  status.conditions = withCondition(status.conditions, condition, timestamp());
}
