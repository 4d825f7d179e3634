import { isPodFinished, type Pod, Pods } from "@reddwarf/core";
import type { Kind } from "../kind";
import { POD_COLUMNS } from "./columns";
import { defaultPod } from "./defaults";
import { dropGatedFields } from "./feature-gates";
import { preparePodCreate } from "./prepare";
import { podStatusRules } from "./status";
import { validatePodUpdate } from "./update";
import { validateNewPod, validatePod } from "./validate";
import { podSpecWarnings } from "./warnings";

export const podKind: Kind<Pod> = {
  resource: Pods,
  shortNames: ["po"],
  categories: ["all"],
  returnsDeleted: true,

  setDefaults: defaultPod,
  prepareCreate: preparePodCreate,
  prepareUpdate: ({ spec }) => dropGatedFields(spec),
  validate: validatePod,
  validateCreate: validateNewPod,
  validateUpdate: validatePodUpdate,
  warnings: ({ spec }) => podSpecWarnings(spec, "spec"),

  desiredState: ({ spec }) => spec,
  gracePeriodSeconds(pod, requested) {
    // Nothing runs, so there is nothing to wait for.
    if (!pod.spec.nodeName || isPodFinished(pod)) return 0;
    return requested ?? pod.spec.terminationGracePeriodSeconds ?? 0;
  },

  status: podStatusRules,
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
