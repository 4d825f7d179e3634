import type { Resource } from "./resource";
import type { Status } from "./types.generated";

export interface PodBinding {
  readonly namespace: string;
  readonly name: string;
  /** Guards against binding a later pod of the same name. */
  readonly uid?: string;
  readonly nodeName: string;
}

/** Many bindings in one request. Each is authorized and committed on its own, as if it were sent alone. */
export interface BindingBatch {
  apiVersion?: string;
  kind?: string;
  bindings?: readonly PodBinding[];
  /** In the answer: for each binding, null if it was made, else why not. */
  failures?: (Status | null)[];
}

export const BindingBatches: Resource<BindingBatch> = {
  group: "reddwarf.io",
  version: "v1alpha1",
  kind: "BindingBatch",
  plural: "bindingbatches",
  namespaced: false,
};

export const BINDING_BATCH_SIZE_MAX = 500;
