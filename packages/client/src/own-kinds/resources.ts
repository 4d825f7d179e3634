// Where Reddwarf's own kinds live. Daemons take this and the types, and so never load the schemas.
import type { Resource } from "@reddwarf/core";
import type { HostConfig } from "./host-config";
import type { SchedulingClass } from "./scheduling-class";

const OURS = { group: "reddwarf.io", version: "v1alpha1" };

export const HOST_CONFIG_NAMES = { ...OURS, kind: "HostConfig", plural: "hostconfigs", namespaced: true };
export const HostConfigs: Resource<HostConfig> = HOST_CONFIG_NAMES;

export const SCHEDULING_CLASS_NAMES = {
  ...OURS,
  kind: "SchedulingClass",
  plural: "schedulingclasses",
  namespaced: false,
};
export const SchedulingClasses: Resource<SchedulingClass> = SCHEDULING_CLASS_NAMES;
export type { HostConfig, SchedulingClass };
