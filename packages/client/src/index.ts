export { apiGroup } from "./api-group";
export { type Backoff, backoffMs, pause } from "./backoff";
export { type ApplyOptions, Client, type Fields, ignoreNotFound, type PatchOptions } from "./client";
export { connect, type ConnectOptions } from "./connect";
export {
  type Controller,
  type ControllerContext,
  type Outcome,
  runController,
  TerminalError,
  type Trigger,
  trigger,
  workQueueFor,
} from "./controller";
export { discover, isServed, type ServedResource } from "./discovery";
export { type EventNote, EventRecorder } from "./event-recorder";
export type { Sink } from "./feed";
export { addFinalizer, removeFinalizer } from "./finalizers";
export { type ClientConfig, KubeconfigError, loadKubeconfig, printKubeconfig } from "./kubeconfig";
export { type Election, whileLeader } from "./leader/election";
export { LiveConfig } from "./live-config";
export type { Logger } from "./logger";
export { type Index, ObjectCache } from "./object-cache";
export { type Operator, runOperator } from "./operator";
export { type HostConfig, HostConfigs, type SchedulingClass, SchedulingClasses } from "./own-kinds/resources";
export { groupVersionPath, type Query, resourcePath, type Scope, withQuery } from "./paths";
export type { ListOptions, WatchOptions } from "./reads";
export type { SharedWatch } from "./shared-watch";
export { Subject } from "./subject";
export type { Subscriber } from "./subscription";
export { findConfig } from "./surroundings";
export type { Metric, WatchStats } from "./watch-meter";
export { WatchSet, type WatchSetOptions } from "./watch-set";
export { aborted, WorkQueue, type WorkQueueOptions } from "./work-queue";
