export { type ClusterView, type Settings, SURROUNDINGS } from "./cluster-view";
export { explainPod, likenessOf } from "./explain-pod";
export { explainWorkloads, type Workload } from "./explain-workloads";
export type * from "./explanation";
export { addNewClaim } from "./new-claims";
export { readCluster } from "./read";
export { defaultConfiguration } from "../config/configuration";
