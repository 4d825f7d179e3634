import {
  Namespaces,
  type ResourceClaimSpec,
  ResourceClaimTemplates,
  ResourceV1ResourceClaims,
} from "@reddwarf/core";
import { lookUp } from "../kinds/storage";
import { invalid } from "../rest/errors";
import type { Store } from "../store/store";
import { Field } from "../validation/field";
import { type AdmissionPlugin, type Attempt, creates, writes } from "./admission";

const ADMIN_ACCESS_LABEL = "resource.kubernetes.io/admin-access";

/** Admin access reaches devices that others are using, so a namespace must be labelled for it. */
export function deviceAdminAccess(store: Store): AdmissionPlugin {
  return {
    validate(attempt) {
      const { resource, object } = attempt;
      if (resource !== ResourceV1ResourceClaims && resource !== ResourceClaimTemplates) return;
      const { name, namespace = "" } = object.metadata;
      if (lookUp(store, Namespaces, { name: namespace })?.metadata.labels?.[ADMIN_ACCESS_LABEL] === "true")
        return;
      const causes = Field.collect((root) =>
        newAdminAccess(attempt, root)
          ?.at("adminAccess")
          .forbidden(`needs the label ${ADMIN_ACCESS_LABEL}=true on the namespace`),
      );
      if (causes.length > 0) throw invalid(resource, name, causes);
    },
  };
}

/** A spec and an allocation are immutable, so each needs a look only when it is first written. */
function newAdminAccess(attempt: Attempt, root: Field): Field | undefined {
  const firstIn = (list: Field, items: readonly ({ adminAccess?: boolean } | undefined)[] = []) => {
    const index = items.findIndex((item) => item?.adminAccess);
    return index < 0 ? undefined : list.at(index);
  };
  const inSpec = ({ devices }: ResourceClaimSpec) =>
    firstIn(
      root.at("spec").at("devices").at("requests"),
      devices?.requests?.map(({ exactly }) => exactly),
    );
  if (creates(attempt, ResourceClaimTemplates)) return inSpec(attempt.object.spec.spec);
  if (!writes(attempt, ResourceV1ResourceClaims)) return undefined;
  const { object, old } = attempt;
  if (!old) return inSpec(object.spec);
  const results = old.status.allocation ? [] : object.status.allocation?.devices?.results;
  return firstIn(root.at("status").at("allocation").at("devices").at("results"), results);
}
