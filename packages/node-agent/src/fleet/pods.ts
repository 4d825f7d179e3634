import { type ControllerContext, ignoreNotFound, type ObjectCache } from "@reddwarf/client";
import { formatIpv4, Ipv4Range, keyOf, type Node, type Pod, Pods } from "@reddwarf/core";
import { choreQueue } from "./chores";
import { endedStatus, nextStep, runningStatus, type Step } from "./pod-status";

/** Reserved addresses, which lead nowhere. There are so many that none has to be given back. */
const POD_RANGE = new Ipv4Range(240 * 2 ** 24, 5);

/** Plays the agent for every pod on these nodes, from one watch. It holds a pod only while it owes it a write. */
export async function tendPods(nodes: ObjectCache<Node>, api: ControllerContext): Promise<void> {
  const { client, watchSet } = api;
  const owed = new Map<string, Pod>();
  let lastAddress = POD_RANGE.first;

  const addressOf = ({ status }: Pod) => {
    if (status.podIP) return status.podIP;
    lastAddress = lastAddress < POD_RANGE.last ? lastAddress + 1 : POD_RANGE.first + 1;
    return formatIpv4(lastAddress);
  };
  const take = (step: Step, pod: Pod) => {
    if (step.kind === "delete") return client.delete(Pods, pod.metadata, { gracePeriodSeconds: 0 });
    const status = step.kind === "run" ? runningStatus(pod, addressOf(pod)) : endedStatus(pod, step.exitCode);
    // The version keeps this from a pod that has since ended, or been replaced by another of its name.
    const patch = { metadata: { resourceVersion: pod.metadata.resourceVersion }, status };
    return client.patch(Pods, pod.metadata, patch, { type: "strategic", subresource: "status" });
  };
  const queue = choreQueue("report on a pod", api, async (key) => {
    const pod = owed.get(key);
    const step = pod && nextStep(pod);
    if (!step) return;
    if (step.kind === "end" && step.dueMs > Date.now()) {
      queue.addAfter(key, step.dueMs - Date.now());
      return;
    }
    await take(step, pod).catch(ignoreNotFound);
    if (owed.get(key) === pod) owed.delete(key);
  });

  const pick = (pod: Pod) => {
    const address = Ipv4Range.parse(pod.status.podIP ?? "");
    if (address?.overlaps(POD_RANGE)) lastAddress = Math.max(lastAddress, address.first);
    if (!nodes.get(pod.spec.nodeName ?? "") || !nextStep(pod)) return undefined;
    pod.metadata.managedFields = undefined;
    return pod;
  };
  const owe = (pod: Pod) => {
    owed.set(keyOf(pod.metadata), pod);
    queue.add(keyOf(pod.metadata));
  };
  await watchSet.feed(
    Pods,
    { fieldSelector: "spec.nodeName!=" },
    {
      pick,
      replace(listed) {
        owed.clear();
        listed.forEach(owe);
      },
      apply({ type, object: pod }) {
        if (type !== "DELETED" && pick(pod)) owe(pod);
        else owed.delete(keyOf(pod.metadata));
      },
    },
  );
  await queue.stopped;
}
