import {
  allContainers,
  type Container,
  formatAmount,
  podRequests,
  type PodSpec,
  ResourceQuantities,
  type ResourceRequirements,
} from "@reddwarf/core";
import { nodeResourcesFit } from "../../plugins/node-resources-fit";
import { FITS } from "../../plugins/plugin";
import type { Resident } from "../../snapshot/resident";
import { evicting, firstThat, type Mend, type Misfit } from "./mend";

const MIB = 2 ** 20;
/** Any other resource must have a limit that equals its request. */
const OVERCOMMITTED = ["cpu", "memory", "ephemeral-storage"];

export function mendResources(misfit: Misfit): Mend[] {
  const { placement, info } = misfit;
  const { shape, profile } = placement;
  const lacking = shape.requests.filter((request) => {
    const filter = nodeResourcesFit.filterFor?.({ ...shape, requests: [request] }, profile.args);
    return (filter?.(info) ?? FITS) !== FITS;
  });
  const names = lacking.map(([name]) => name);
  const [first] = lacking.toSorted(([a], [b]) => Number(a === "pods") - Number(b === "pods"));
  return [
    ...(first ? lowering(...first, misfit) : []),
    ...evicting(inTheWay(names, misfit), "to make room", misfit),
  ];
}

/** Caps the largest requests, and leaves the others alone. */
function lowering(name: string, wanted: number, { pod: { spec }, info }: Misfit): Mend[] {
  const left = Math.max(info.allocatable.get(name) - info.load.requested(name), 0);
  const room = left - ResourceQuantities.from(spec.overhead).get(name);
  if (name === "pods" || room < 0) return [];
  const containersAt = (cap: number): Pick<PodSpec, "containers" | "initContainers"> => {
    const lower = (each: Container) => ({ ...each, resources: capped(each.resources, name, cap) });
    const { containers, initContainers } = spec;
    return {
      containers: containers.map(lower),
      ...(initContainers && { initContainers: initContainers.map(lower) }),
    };
  };
  const cap = rounded(
    name,
    firstThat(1, wanted, (each) => podRequests(containersAt(each)).get(name) > room) - 1,
  );
  const over = allContainers(spec).filter(({ resources }) => requestOf(resources, name) > cap);
  const changes = [
    over.length > 0 &&
      `${over.map((container) => container.name).join(" and ")} to ${formatAmount(name, cap)}`,
    requestOf(spec.resources, name) > room && `the pod to ${formatAmount(name, rounded(name, room))}`,
  ].filter(Boolean);
  const resources = spec.resources && { resources: capped(spec.resources, name, rounded(name, room)) };
  const step = {
    description: `lower the ${name} request of ${changes.join(", and that of ")}`,
    podPatch: { spec: { ...containersAt(cap), ...resources } },
  };
  return [{ kind: "lower", cost: cap === 0 ? 6 : 1 + 4 * (1 - left / wanted) ** 2, step }];
}

/** To a number that a person would write. */
function rounded(name: string, amount: number): number {
  return OVERCOMMITTED.includes(name) && name !== "cpu" && amount > MIB ? amount - (amount % MIB) : amount;
}

function requestOf(resources: ResourceRequirements | undefined, name: string): number {
  return ResourceQuantities.from(resources?.requests).get(name);
}

function capped(resources: ResourceRequirements | undefined, name: string, cap: number) {
  if (!resources || requestOf(resources, name) <= cap) return resources;
  const amount = { [name]: formatAmount(name, cap) };
  const limits = !OVERCOMMITTED.includes(name) && { limits: { ...resources.limits, ...amount } };
  return { ...resources, requests: { ...resources.requests, ...amount }, ...limits };
}

/** Takes all pods off the node, and puts back each that leaves enough room: the important and the small first. */
function inTheWay(lacking: readonly string[], { view, placement, info }: Misfit): Resident[] {
  const { shape, profile, snapshot } = placement;
  const filter = nodeResourcesFit.filterFor?.(shape, profile.args);
  const fits = () => filter?.(info) === FITS;
  const sizeOf = ({ requests }: Resident) =>
    requests.reduce(
      (sum, [name, amount]) => sum + (lacking.includes(name) ? amount / info.allocatable.get(name) : 0),
      0,
    );
  const isLeaving = ({ state }: Resident) => Number(state === "terminating");
  const movable = info.load.pods
    .filter(({ uid }) => !view.immovable.has(uid))
    .sort(
      (a, b) =>
        isLeaving(a) - isLeaving(b) ||
        b.priority - a.priority ||
        sizeOf(a) - sizeOf(b) ||
        (a.name < b.name ? -1 : 1),
    );
  for (const { uid } of movable) snapshot.removePod(uid);
  const victims = (fits() ? movable : []).filter((pod) => {
    snapshot.addPod(pod);
    return !fits() && snapshot.removePod(pod.uid);
  });
  for (const pod of movable) snapshot.addPod(pod);
  return victims;
}
