import { deploymentKind } from "./apps/deployment";
import { replicaSetKind } from "./apps/replica-set";
import { leaseKind } from "./coordination/lease";
import { configMapKind } from "./core/config-map";
import { eventKind } from "./core/event";
import { namespaceKind } from "./core/namespace";
import { nodeKind } from "./core/node";
import { secretKind } from "./core/secret";
import { serviceAccountKind } from "./core/service-account";
import { serviceKind } from "./core/service/service";
import type { Kind } from "./kind";
import { podKind } from "./pod/pod";

/** Discovery lists groups in this order, and a group's first version is the preferred one. */
export const BUILT_IN_KINDS: readonly Kind[] = [
  configMapKind,
  eventKind,
  namespaceKind,
  nodeKind,
  podKind,
  secretKind,
  serviceAccountKind,
  serviceKind,

  deploymentKind,
  replicaSetKind,

  leaseKind,
];
