import {
  type AppArmorProfile,
  type PodSecurityContext,
  type PodSpec,
  type SeccompProfile,
  type SecurityContext,
  syntaxCheck,
  type Sysctl,
} from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import {
  eachItem,
  INT32_MAX,
  repeatFinder,
  requireOneOf,
  validateOneOf,
  validateRange,
} from "../../../validation/rules";
import { eachContainer } from "./each-container";
import { checkDescendingPath } from "./paths";
import type { Scope } from "./scope";
import { validateHostProcess, validateWindowsOptions } from "./windows";

const PROFILE_TYPES = ["Localhost", "RuntimeDefault", "Unconfined"];
const PROFILE_NAME_LENGTH_MAX = 4095;
const IPC_SYSCTL = /^(kernel\.(sem$|shm|msg)|fs\.mqueue\.)/;

const checkSysctlName = syntaxCheck(
  /^([a-z\d]([-_a-z\d]*[a-z\d])?[./])*[a-z\d]([-_a-z\d]*[a-z\d])?$/,
  253,
  "must be lower-case words with '.' or '/' between them",
);

export function validatePodSecurity(spec: PodSpec, field: Field): void {
  const context = spec.securityContext ?? {};
  const at = field.at("securityContext");
  validateSharedSettings(context, at);
  validateId(context.fsGroup, at.at("fsGroup"));
  eachItem(context.supplementalGroups, at.at("supplementalGroups"), validateId);
  validateOneOf(context.fsGroupChangePolicy, ["Always", "OnRootMismatch"], at.at("fsGroupChangePolicy"));
  validateOneOf(context.supplementalGroupsPolicy, ["Merge", "Strict"], at.at("supplementalGroupsPolicy"));
  validateOneOf(context.seLinuxChangePolicy, ["Recursive"], at.at("seLinuxChangePolicy"));
  if (context.sysctls) validateSysctls(context.sysctls, spec, at.at("sysctls"));
  if (spec.shareProcessNamespace && spec.hostPID)
    at.at("shareProcessNamespace").invalid(true, "cannot be set together with hostPID");
  if (spec.hostUsers === false) validateUserNamespace(spec, field);
  validateHostProcess(spec, field);
}

export function validateContainerSecurity(
  context: SecurityContext | undefined,
  { spec }: Scope,
  field: Field,
): void {
  if (!context) return;
  const { procMount, allowPrivilegeEscalation, privileged, capabilities } = context;
  validateSharedSettings(context, field);
  validateOneOf(procMount, ["Default", "Unmasked"], field.at("procMount"));
  if (procMount === "Unmasked" && spec.hostUsers !== false)
    field.at("procMount").invalid(procMount, "needs hostUsers to be false");
  if (allowPrivilegeEscalation === false && (privileged || capabilities?.add?.includes("CAP_SYS_ADMIN"))) {
    field.invalid(context, "allowPrivilegeEscalation cannot be false with privileged or CAP_SYS_ADMIN");
  }
}

/** What a pod sets for all its containers, and each can set for itself. */
function validateSharedSettings(context: PodSecurityContext | SecurityContext, field: Field): void {
  const { runAsUser, runAsGroup, seccompProfile, appArmorProfile, windowsOptions } = context;
  validateId(runAsUser, field.at("runAsUser"));
  validateId(runAsGroup, field.at("runAsGroup"));
  if (seccompProfile) validateSeccomp(seccompProfile, field.at("seccompProfile"));
  if (appArmorProfile) validateAppArmor(appArmorProfile, field.at("appArmorProfile"));
  if (windowsOptions) validateWindowsOptions(windowsOptions, field.at("windowsOptions"));
}

function validateId(id: number | undefined, field: Field): void {
  validateRange(id, 0, INT32_MAX, field);
}

function validateSeccomp({ type, localhostProfile }: SeccompProfile, field: Field): void {
  const at = field.at("localhostProfile");
  requireOneOf(type, PROFILE_TYPES, field.at("type"));
  if (localhostProfile === undefined) {
    if (type === "Localhost") at.required("the type Localhost needs it");
  } else if (type === "Localhost") at.check(localhostProfile, checkDescendingPath);
  else at.invalid(localhostProfile, "is only for the type Localhost");
}

function validateAppArmor({ type, localhostProfile }: AppArmorProfile, field: Field): void {
  const at = field.at("localhostProfile");
  if (!PROFILE_TYPES.includes(type)) {
    requireOneOf(type, PROFILE_TYPES, field.at("type"));
    return;
  }
  if (type !== "Localhost") {
    if (localhostProfile !== undefined) at.invalid(localhostProfile, "is only for the type Localhost");
    return;
  }
  if (!localhostProfile) {
    at.required("the type Localhost needs it");
    return;
  }
  if (localhostProfile !== localhostProfile.trim())
    at.invalid(localhostProfile, "must not start or end with a space");
  if (localhostProfile.length > PROFILE_NAME_LENGTH_MAX) at.tooLong(PROFILE_NAME_LENGTH_MAX);
}

function validateSysctls(sysctls: readonly Sysctl[], spec: PodSpec, field: Field): void {
  const isRepeat = repeatFinder();
  eachItem(sysctls, field, ({ name }, sysctl) => {
    const at = sysctl.at("name");
    const dotted = name.replaceAll("/", ".");
    if (!name) at.required();
    else if (checkSysctlName(name)) at.check(name, checkSysctlName);
    else if (isRepeat(name)) at.duplicate(name);
    if (spec.hostNetwork && dotted.startsWith("net."))
      at.invalid(name, "would change the host, since hostNetwork is set");
    if (spec.hostIPC && IPC_SYSCTL.test(dotted))
      at.invalid(name, "would change the host, since hostIPC is set");
  });
}

function validateUserNamespace(spec: PodSpec, field: Field): void {
  const forbid = (at: Field) => at.forbidden("cannot be set when hostUsers is false");
  if (spec.hostNetwork) forbid(field.at("hostNetwork"));
  // Kubernetes spells these two with a capital.
  if (spec.hostPID) forbid(field.at("HostPID"));
  if (spec.hostIPC) forbid(field.at("HostIPC"));
  eachContainer(spec, field, ({ volumeDevices }, at) => {
    if (volumeDevices) forbid(at.at("volumeDevices"));
  });
}
