export { type AgentOptions, type RunningAgent, startAgent } from "./agent";
export type { Dial } from "./images/registry/dial";
export { stopAllPods } from "./stop-all-pods";
export { claimAgentDirectory } from "./host/directory";
export { certificatePath } from "./identity";
export { removeAgent, volumesIn } from "./remove-agent";
export { removeTree } from "./volumes/files";
