// What the restricted standard adds to the baseline.
import type { PodTemplateSpec } from "@reddwarf/core";
import { sourcesOf } from "../../kinds/pod/volume-defaults";
import { unconfinedSeccomp } from "./baseline";
import { type Check, inContainers, inContexts, strays } from "./check";

// prettier-ignore
const SAFE_VOLUMES = [
  "configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image", "persistentVolumeClaim", "projected", "secret",
];
const WINDOWS_EXEMPT_SINCE = 25;

/** For settings that a Windows pod can't have. */
function onLinux(faults: (pod: PodTemplateSpec) => string[]): Check["faults"] {
  return (pod, minor) =>
    minor >= WINDOWS_EXEMPT_SINCE && pod.spec.os?.name === "windows" ? [] : faults(pod);
}

export const RESTRICTED: readonly Check[] = [
  {
    reason: "allowPrivilegeEscalation != false",
    since: 8,
    faults: onLinux((pod) =>
      inContainers(
        pod,
        ({ securityContext }) =>
          securityContext?.allowPrivilegeEscalation !== false &&
          "needs securityContext.allowPrivilegeEscalation: false",
      ),
    ),
  },
  {
    reason: "unrestricted capabilities",
    since: 22,
    replaces: "non-default capabilities",
    faults: onLinux((pod) =>
      inContainers(pod, ({ securityContext: { capabilities } = {} }) =>
        capabilities?.drop?.includes("ALL")
          ? strays("adds", capabilities.add, ["NET_BIND_SERVICE"])
          : "needs securityContext.capabilities.drop: [ALL]",
      ),
    ),
  },
  {
    reason: "restricted volume types",
    replaces: "hostPath volumes",
    faults: ({ spec: { volumes = [] } }) =>
      volumes.flatMap(
        (volume) => strays(`volume "${volume.name}" is`, sourcesOf(volume), SAFE_VOLUMES) || [],
      ),
  },
  {
    reason: "runAsNonRoot != true",
    faults: (pod) => [
      ...inContexts(pod, ({ runAsNonRoot }) => runAsNonRoot === false && "sets it to false"),
      ...unset(pod, "runAsNonRoot", "true"),
    ],
  },
  {
    reason: "runAsUser=0",
    since: 23,
    faults: (pod) => inContexts(pod, ({ runAsUser }) => runAsUser === 0 && "runs as root"),
  },
  {
    reason: "seccompProfile",
    since: 19,
    replaces: "seccompProfile",
    faults: onLinux((pod) => [
      ...unconfinedSeccomp(pod),
      ...unset(pod, "seccompProfile", "{type: RuntimeDefault}"),
    ]),
  },
];

/** The containers that neither have a setting nor inherit it from the pod. */
function unset(pod: PodTemplateSpec, field: "runAsNonRoot" | "seccompProfile", advice: string): string[] {
  if (pod.spec.securityContext?.[field] !== undefined) return [];
  const fault = `or the pod needs securityContext.${field}: ${advice}`;
  return inContainers(pod, ({ securityContext }) => securityContext?.[field] === undefined && fault);
}
