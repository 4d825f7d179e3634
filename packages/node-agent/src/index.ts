export { type AgentOptions, type RunningAgent, startAgent } from "./agent";
export type { Dial } from "./images/registry/dial";
export { stopAllPods } from "./stop-all-pods";
