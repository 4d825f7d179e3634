import type { PodSpec } from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { keysSet } from "../../../validation/rules";
import { eachContainer } from "./each-container";

const SYSTEMS = ["linux", "windows"];
const UNIX_SHARED = [
  "appArmorProfile",
  "seLinuxOptions",
  "seccompProfile",
  "runAsUser",
  "runAsGroup",
] as const;

/** The settings that make no sense on each system. */
const FOREIGN = {
  linux: { spec: [], pod: ["windowsOptions"], container: ["windowsOptions"] },
  windows: {
    spec: ["hostUsers", "hostPID", "hostIPC", "shareProcessNamespace"],
    pod: [
      ...UNIX_SHARED,
      "fsGroup",
      "fsGroupChangePolicy",
      "sysctls",
      "supplementalGroups",
      "supplementalGroupsPolicy",
      "seLinuxChangePolicy",
    ],
    container: [
      ...UNIX_SHARED,
      "capabilities",
      "readOnlyRootFilesystem",
      "privileged",
      "allowPrivilegeEscalation",
      "procMount",
    ],
  },
} as const;

export function validateOs(spec: PodSpec, field: Field): void {
  if (!spec.os) return;
  const { name } = spec.os;
  if (!name) {
    field.at("os").at("name").required();
    return;
  }
  if (name !== "linux" && name !== "windows") {
    field.at("os").notSupported(name, SYSTEMS);
    return;
  }
  const forbid = <T>(object: T, keys: readonly (keyof T & string)[], at: Field) => {
    for (const key of keysSet(object, keys)) at.at(key).forbidden(`cannot be set for a ${name} pod`);
  };
  forbid(spec, FOREIGN[name].spec, field);
  forbid(spec.securityContext ?? {}, FOREIGN[name].pod, field.at("securityContext"));
  eachContainer(spec, field, ({ securityContext = {} }, at) =>
    forbid(securityContext, FOREIGN[name].container, at.at("securityContext")),
  );
}
