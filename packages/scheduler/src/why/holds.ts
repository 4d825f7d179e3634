import { findCondition, isPodFinished, keyOf, type Lease, type Pod } from "@reddwarf/core";
import type { Placement } from "../placement";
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

function schedulerHolds(pod: Pod, { profile }: Placement, view: ClusterView): Hold[] {
  const { schedulingGates = [], schedulerName = "" } = pod.spec;
  const { nominatedNodeName, conditions } = pod.status;
  const scheduled = findCondition(conditions, "PodScheduled");
  const holds = schedulingGates.map(({ name }) =>
    blocking("Gate", `It waits at the scheduling gate ${name}.`),
  );
  if (!view.profileFor(pod)) {
    const message = `It waits for a scheduler named ${schedulerName}. These are the rules of ${profile.name}.`;
    holds.push(blocking("SchedulerName", message));
  } else if (view.leases && !view.leases.some(isHeld)) {
    holds.push(leaseHold(view.leases));
  }
  if (nominatedNodeName)
    holds.push(remark("Nomination", `It is nominated to ${nominatedNodeName}, where room is kept for it.`));
  if (scheduled?.reason === "SchedulerError")
    holds.push(remark("SchedulerError", `Its last try failed: ${scheduled.message ?? ""}`));
  return holds;
}

function isHeld({ spec: { holderIdentity, renewTime = "", leaseDurationSeconds = 0 } }: Lease): boolean {
  return Boolean(holderIdentity) && Date.parse(renewTime) + leaseDurationSeconds * 1000 > Date.now();
}

/** It is not certain to block: a scheduler may run without an election, and this host's clock may be wrong. */
function leaseHold([lease]: readonly Lease[]): Hold {
  const since = lease?.spec.renewTime ? ` since ${lease.spec.renewTime.replace(/\.\d+/, "")}` : "";
  const finding = lease
    ? `No scheduler has held the Lease ${keyOf(lease.metadata)}${since}`
    : "No scheduler holds a Lease";
  return remark("Lease", `${finding}. Unless one runs without an election, nothing binds pods.`);
}
