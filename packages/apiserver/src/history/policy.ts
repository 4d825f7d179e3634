// What history leaves out, so that the cluster's idle chatter doesn't use it up.
import {
  type ApiObject,
  Events,
  HorizontalPodAutoscalers,
  Leases,
  Nodes,
  qualifiedName,
} from "@reddwarf/core";
import { PRIVATE_COLLECTIONS } from "../store/private-collections";
import type { StoredObject } from "../store/stored-object";

const FORGOTTEN = new Set([qualifiedName(Leases), qualifiedName(Events), ...PRIVATE_COLLECTIONS]);

/** A change to nothing but this field of a status is a heartbeat. */
const PULSES = new Map([
  [qualifiedName(Nodes), "lastHeartbeatTime"],
  [qualifiedName(HorizontalPodAutoscalers), "currentMetrics"],
]);

export const hasHistory = (collection: string): boolean => !FORGOTTEN.has(collection);

/** `next` is undefined for a delete. */
export function isRemembered(
  collection: string,
  current: StoredObject | undefined,
  next: ApiObject | undefined,
): boolean {
  const pulse = PULSES.get(collection);
  if (!pulse || !current || !next) return hasHistory(collection);
  return without(pulse, current.parse()) !== without(pulse, next);
}

function without(
  pulse: string,
  { metadata, spec, status }: ApiObject & { spec?: unknown; status?: unknown },
): string {
  const { labels, annotations, finalizers, ownerReferences, deletionTimestamp } = metadata;
  const rest = JSON.stringify([labels, annotations, finalizers, ownerReferences, deletionTimestamp, spec]);
  return rest + JSON.stringify(status ?? {}, (name, value: unknown) => (name === pulse ? undefined : value));
}
