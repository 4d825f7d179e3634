export { examineDataDirectory } from "./data-directory";
export { examineNode } from "./examine-node";
export { attempt, type Finding, isProblem, ok, problem, warning } from "./finding";
export { findTool, runTool } from "../host/programs";
