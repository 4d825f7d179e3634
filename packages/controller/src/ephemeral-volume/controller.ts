import { type ControllerContext, trigger, workQueueFor } from "@reddwarf/client";
import {
  controllerOf,
  controllerReference,
  type Draft,
  isPodFinished,
  keyOf,
  type PersistentVolumeClaim,
  PersistentVolumeClaims,
  type Pod,
  Pods,
  type ResourceEvent,
} from "@reddwarf/core";
import { ignoreExisting, isNamespaceTerminating, isRefusal } from "../shared/errors";

const hasTemplates = ({ spec }: Pod) => spec.volumes?.some(({ ephemeral }) => ephemeral) ?? false;
const byNamespaceIfTemplated = (pod: Pod) => (hasTemplates(pod) ? pod.metadata.namespace : undefined);

/** Makes a claim for each `ephemeral` volume of a pod. The pod owns it, so it goes with the pod. */
export function runEphemeralVolumes(context: ControllerContext): Promise<void> {
  const { client, events, watchSet } = context;
  const claims = watchSet.watch(PersistentVolumeClaims).cache;
  const pods = watchSet.watch(Pods).cache;
  const podsIn = pods.index(byNamespaceIfTemplated);
  const podsNaming = ({ type, object: { metadata } }: ResourceEvent<PersistentVolumeClaim>) =>
    (type === "DELETED" ? podsIn(metadata.namespace ?? "") : [])
      .filter((pod) => metadata.name.startsWith(`${pod.metadata.name}-`))
      .map((pod) => keyOf(pod.metadata));

  async function ensure(pod: Pod, draft: ReturnType<typeof claimsFor>[number]): Promise<void> {
    const warn = (why: string) => {
      const message = `the claim "${draft.metadata.name}" of an ephemeral volume: ${why}`;
      events.record(Pods, pod, { type: "Warning", reason: "FailedBinding", message });
    };
    const present = claims.get(keyOf(draft.metadata));
    if (present && controllerOf(present)?.uid !== pod.metadata.uid) warn("it exists, and is not this pod's");
    if (present) return;
    try {
      await client.create(PersistentVolumeClaims, draft).catch(ignoreExisting);
    } catch (error) {
      if (isNamespaceTerminating(error)) return;
      if (isRefusal(error)) warn(error.message);
      throw error;
    }
  }

  const queue = workQueueFor(
    {
      name: "ephemeral-volume",
      concurrency: 4,
      async work(key) {
        await synced;
        const pod = pods.get(key);
        if (!pod || pod.metadata.deletionTimestamp || isPodFinished(pod)) return;
        for (const draft of claimsFor(pod)) await ensure(pod, draft);
      },
    },
    context,
  );
  // Nearly all pods have no such volume, and are never queued.
  const triggers = [
    trigger(Pods, ({ type, object }) =>
      type === "ADDED" && hasTemplates(object) ? [keyOf(object.metadata)] : [],
    ),
    trigger(PersistentVolumeClaims, podsNaming),
  ];
  for (const start of triggers) start(watchSet, (key) => queue.add(key));
  const synced = watchSet.synced();
  return queue.stopped;
}

export function claimsFor(pod: Pod): (Draft<PersistentVolumeClaim> & { metadata: { name: string } })[] {
  const { namespace, name } = pod.metadata;
  return (pod.spec.volumes ?? []).flatMap((volume) => {
    const template = volume.ephemeral?.volumeClaimTemplate;
    if (!template) return [];
    const { labels, annotations } = template.metadata ?? {};
    const ownerReferences = [controllerReference(Pods, pod)];
    const metadata = { namespace, name: `${name}-${volume.name}`, labels, annotations, ownerReferences };
    return { metadata, spec: template.spec };
  });
}
