import { findCondition, isPodFinished, keyOf, type Pod } from "@reddwarf/core";
import type { Placement } from "../placement";
import { isManaged } from "../extenders/managed";
import { type ClusterView, isPreassigned } from "./cluster-view";
import type { Hold } from "./explanation";

const blocking = (kind: Hold["kind"], message: string): Hold => ({ kind, blocks: true, message });
const remark = (kind: Hold["kind"], message: string): Hold => ({ kind, blocks: false, message });

/** What bears on a pod besides the nodes. */
export function holdsOn(pod: Pod, placement: Placement, view: ClusterView): Hold[] {
  const { metadata, spec, status } = pod;
  const holds: Hold[] = [];
  if (isPodFinished(pod))
    holds.push(blocking("Finished", `It has finished, in the phase ${status.phase ?? ""}.`));
  if (metadata.deletionTimestamp) holds.push(blocking("Terminating", "It is being deleted."));
  if (placement.obstacle) holds.push(...claimHolds(placement));
  if (isPreassigned(pod)) holds.push(preassignment(spec.nodeName ?? "", view));
  return spec.nodeName ? holds : [...holds, ...schedulerHolds(pod, placement, view)];
}

function preassignment(nodeName: string, { nodes }: ClusterView): Hold {
  return nodes.has(nodeName)
    ? remark("NodeName", `It names the node ${nodeName}, so no scheduler is asked.`)
    : blocking("NodeName", `It names the node ${nodeName}, which does not exist.`);
}

/** The plugin stops at the first claim that is in the way, and doesn't always name it. */
function claimHolds({ shape, snapshot, obstacle }: Placement): Hold[] {
  return shape.claims.flatMap((name) => {
    const reason = obstacle?.plugin.obstacleTo?.({ ...shape, claims: [name] }, snapshot);
    return reason ? blocking("Claim", `It waits for the claim ${name}: ${reason}.`) : [];
  });
}

function schedulerHolds(pod: Pod, placement: Placement, view: ClusterView): Hold[] {
  const { schedulingGates = [], schedulerName = "" } = pod.spec;
  const { nominatedNodeName } = pod.status;
  const gates = schedulingGates.map(({ name }) =>
    blocking("Gate", `It waits at the scheduling gate ${name}.`),
  );
  const stranger = `It waits for a scheduler named ${schedulerName}. These are the rules of ${placement.profile.name}.`;
  return [
    ...gates,
    view.profileFor(pod) ? leaseHold(view) : blocking("SchedulerName", stranger),
    classHold(pod, view),
    ...extenderHolds(pod, view),
    nominatedNodeName &&
      remark("Nomination", `It is nominated to ${nominatedNodeName}, where room is kept for it.`),
    conditionHold(pod, placement, view),
  ].filter((hold) => typeof hold === "object");
}

/** It is not certain to block: a scheduler may run without an election, and this host's clock may be wrong. */
function leaseHold({ lease }: ClusterView): Hold | undefined {
  if (!lease) return undefined;
  const { holderIdentity, renewTime = "", leaseDurationSeconds = 0 } = lease;
  if (holderIdentity && Date.parse(renewTime) + leaseDurationSeconds * 1000 > Date.now()) return undefined;
  return remark("Lease", `No scheduler holds the Lease ${keyOf(lease)}: none runs, or it has no election.`);
}

function classHold(pod: Pod, { classes }: ClusterView): Hold | undefined {
  const name = classes.nameOf(pod.metadata);
  if (!name) return undefined;
  const { problem } = classes.apply(pod);
  return problem
    ? blocking("SchedulingClass", problem)
    : remark("SchedulingClass", `The rules of the SchedulingClass ${name} apply.`);
}

/** Some extenders reserve devices when they filter, so a question is not sure to change nothing. */
function extenderHolds(pod: Pod, { settings, classes }: ClusterView): Hold[] {
  return settings.configuration.extenders
    .filter((extender) => classes.admits(extender.name, pod) && isManaged(pod, extender.managedResources))
    .map(({ name, ignorable }) =>
      remark(
        "Extender",
        `The ${ignorable ? "ignorable" : "required"} extender ${name} has a say too, and was not asked.`,
      ),
    );
}

/** What the scheduler knows and the API doesn't show, such as an extender's answer, comes out here. */
function conditionHold(pod: Pod, placement: Placement, { classes }: ClusterView): Hold | undefined {
  const { reason, message = "" } = findCondition(pod.status.conditions, "PodScheduled") ?? {};
  if (message === classes.apply(pod).problem) return undefined;
  const isNews = reason === "SchedulerError" || (reason === "Unschedulable" && placement.bestNode());
  return isNews ? remark("Condition", `The scheduler last said: ${message}`) : undefined;
}
