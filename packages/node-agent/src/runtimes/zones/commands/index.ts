// One thin layer for each of illumos' commands. They are found on PATH, and each call has a time limit.
export * as dladm from "./dladm";
export * as ipadm from "./ipadm";
export * as ipnat from "./ipnat";
export * as kstat from "./kstat";
export * as route from "./route";
export { CommandError, persistently } from "./run";
export * as smf from "./smf";
export * as zfs from "./zfs";
export * as zlogin from "./zlogin";
export * as zoneadm from "./zoneadm";
export * as zonecfg from "./zonecfg";
