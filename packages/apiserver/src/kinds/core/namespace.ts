import { checkDnsLabel, checkQualifiedName, type Namespace, Namespaces } from "@reddwarf/core";
import type { Part } from "../../rest/update";
import type { Field } from "../../validation/field";
import { checkFinalizerDomain } from "../../validation/metadata";
import { ageColumn, nameColumn } from "../columns";
import type { Kind } from "../kind";

/** The namespace controller takes this off once the namespace is empty. */
const CONTENT_FINALIZER = "kubernetes";

export const namespaceKind: Kind<Namespace> = {
  resource: Namespaces,
  shortNames: ["ns"],
  checkName: checkDnsLabel,
  returnsDeleted: true,

  setDefaults({ metadata, status }) {
    if (metadata.name) metadata.labels = { ...metadata.labels, "kubernetes.io/metadata.name": metadata.name };
    status.phase ??= "Active";
  },
  prepareCreate({ spec, status }) {
    status.phase = "Active";
    if (!spec.finalizers?.includes(CONTENT_FINALIZER)) (spec.finalizers ??= []).push(CONTENT_FINALIZER);
  },
  prepareUpdate({ spec }, old) {
    spec.finalizers = old.spec.finalizers;
  },
  validate: validateFinalizers,

  prepareDeletion({ metadata, status }) {
    metadata.deletionGracePeriodSeconds = undefined;
    status.phase = "Terminating";
  },
  holdsDeletion: ({ spec }) => Boolean(spec.finalizers?.length),

  status: {
    validate({ metadata, status }, _old, root) {
      const phase = metadata.deletionTimestamp ? "Terminating" : "Active";
      const why = `must be ${phase} while deletionTimestamp is ${metadata.deletionTimestamp ? "set" : "unset"}`;
      if (status.phase !== phase) root.at("status").at("Phase").invalid(status.phase, why);
    },
  },
  selectableFields: { "status.phase": ({ status }) => status.phase ?? "" },
  columns: [
    nameColumn,
    { name: "Status", description: "Active or Terminating.", cell: ({ status }) => status.phase ?? "" },
    ageColumn,
  ],
};

/** The only way to change `spec.finalizers`. */
export const finalizePart: Part<Namespace> = {
  subresource: "finalize",
  prepare: (given, old) => ({ ...given, status: old.status }),
  validate: (namespace, _old, root) => validateFinalizers(namespace, root),
};

function validateFinalizers({ spec }: Namespace, root: Field): void {
  const field = root.at("spec").at("finalizers");
  for (const name of spec.finalizers ?? [])
    field.check(name, (text) => checkQualifiedName(text) ?? checkFinalizerDomain(text));
}
