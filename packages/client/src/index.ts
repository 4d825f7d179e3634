export { type Backoff, backoffMs, pause } from "./backoff";
export { Client, ignoreNotFound, type PatchOptions } from "./client";
export { connect, type ConnectOptions } from "./connect";
export {
  type Controller,
  type ControllerContext,
  type Outcome,
  runController,
  type Trigger,
  trigger,
  workQueueFor,
} from "./controller";
export { discover, type ServedResource } from "./discovery";
export { type EventNote, EventRecorder } from "./event-recorder";
export type { Sink } from "./feed";
export { type ClientConfig, KubeconfigError, loadKubeconfig } from "./kubeconfig";
export type { Logger } from "./logger";
export { type Index, ObjectCache } from "./object-cache";
export { groupVersionPath, resourcePath, type Scope } from "./paths";
export type { ListOptions, WatchOptions } from "./reads";
export type { SharedWatch, Subscriber } from "./shared-watch";
export { WatchSet } from "./watch-set";
export { aborted, WorkQueue, type WorkQueueOptions } from "./work-queue";
