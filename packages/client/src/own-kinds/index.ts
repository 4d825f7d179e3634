// After a change to these, run `pnpm generate`.
export { HostConfigKind } from "./host-config";
export { SchedulingClassKind } from "./scheduling-class";
