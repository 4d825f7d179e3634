import { isPodFinished, type Pod, Pods } from "@reddwarf/core";
import type { Kind } from "../kind";
import { POD_COLUMNS } from "./columns";
import { defaultPod, syncServiceAccount } from "./defaults";
import { qosClassOf } from "./qos";
import { validatePodSpec } from "./spec/spec";
import { validatePodUpdate } from "./update";

export const podKind: Kind<Pod> = {
  resource: Pods,
  shortNames: ["po"],
  categories: ["all"],
  returnsDeleted: true,

  setDefaults: defaultPod,
  prepareCreate(pod) {
    const { spec } = pod;
    // Admission may have chosen the account.
    syncServiceAccount(spec);
    pod.status = { phase: "Pending", qosClass: qosClassOf(spec) };
  },
  validate: (pod, root) => validatePodSpec(pod.spec, root.at("spec")),
  validateUpdate: validatePodUpdate,

  desiredState: ({ spec }) => spec,
  gracePeriodSeconds(pod, requested) {
    // Nothing runs, so there is nothing to wait for.
    if (!pod.spec.nodeName || isPodFinished(pod)) return 0;
    return requested ?? pod.spec.terminationGracePeriodSeconds ?? 0;
  },

  status: {
    keptMetadata: ["ownerReferences"],
    prepare(pod, old) {
      pod.status.qosClass ??= old.status.qosClass;
    },
  },
  selectableFields: {
    "spec.nodeName": ({ spec }) => spec.nodeName ?? "",
    "spec.restartPolicy": ({ spec }) => spec.restartPolicy ?? "",
    "spec.schedulerName": ({ spec }) => spec.schedulerName ?? "",
    "spec.serviceAccountName": ({ spec }) => spec.serviceAccountName ?? "",
    "spec.hostNetwork": ({ spec }) => String(spec.hostNetwork ?? false),
    "status.phase": ({ status }) => status.phase ?? "",
    "status.podIP": ({ status }) => status.podIP ?? "",
    "status.nominatedNodeName": ({ status }) => status.nominatedNodeName ?? "",
  },
  columns: POD_COLUMNS,
};
