export { type AgentOptions, type RunningAgent, startAgent } from "./agent";
export { stopAllPods } from "./stop-all-pods";
