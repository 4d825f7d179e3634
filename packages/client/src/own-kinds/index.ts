// After a change to these, run `pnpm generate`.
export { HostConfigKind } from "./host-config";
