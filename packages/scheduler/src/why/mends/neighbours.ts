// Mends for the filters that other pods have a say in.
import {
  type Container,
  getOwn,
  type HostPort,
  hostPortsClash,
  keyOf,
  type PodAffinityTerm,
  type TopologySpreadConstraint,
} from "@reddwarf/core";
import { type AffinityTerm, affinityTermsOf } from "../../affinity-terms";
import type { Labelled } from "../../pod-shape";
import type { Resident } from "../../snapshot/resident";
import { patched } from "../cluster-view";
import { evicting, firstThat, type Mend, type Misfit } from "./mend";

export function mendPorts(misfit: Misfit): Mend[] {
  const { pod, placement, info } = misfit;
  const clashesWith = (others: readonly HostPort[]) => (port: HostPort) =>
    others.some((other) => hostPortsClash(port, other));
  const taken = placement.shape.hostPorts.filter(clashesWith(info.load.hostPorts));
  const ports = [...new Set(taken.map(({ port, protocol }) => `${port}/${protocol}`))].join(", ");
  const holders = info.load.pods.filter(({ hostPorts }) => hostPorts.some(clashesWith(taken)));
  const freeing = evicting(holders, `to free the host port ${ports}`, misfit);
  const { containers, initContainers, hostNetwork } = pod.spec;
  if (hostNetwork) return freeing;
  const without = (container: Container) => ({
    ...container,
    ports: container.ports?.map(({ hostPort, hostIP, ...port }) =>
      taken.some((each) => each.port === hostPort && each.protocol === (port.protocol ?? "TCP"))
        ? port
        : { ...port, hostPort, hostIP },
    ),
  });
  const spec = {
    containers: containers.map(without),
    ...(initContainers && { initContainers: initContainers.map(without) }),
  };
  const step = { description: `do without the host port ${ports}`, podPatch: { spec } };
  return [...freeing, { kind: "port", cost: 4, step }];
}

export function mendClaimUsers(misfit: Misfit): Mend[] {
  const { shape, snapshot } = misfit.placement;
  const { namespace } = shape;
  const users = shape.claims
    .filter((name) => snapshot.storage.claim(namespace, name)?.spec.accessModes?.includes("ReadWriteOncePod"))
    .flatMap((name) => [...snapshot.storage.users.get(keyOf({ namespace, name }))]);
  return evicting([...new Set(users)], "to free the claim", misfit);
}

const ANY_SKEW = 2 ** 20;

/** Each constraint is tried with the others wide open. */
export function mendSpread({ pod, info, passes }: Misfit): Mend[] {
  const constraints = pod.spec.topologySpreadConstraints ?? [];
  const patchOf = (topologySpreadConstraints: object[]) => ({ spec: { topologySpreadConstraints } });
  const replacing = (old: TopologySpreadConstraint, fields: object) =>
    patchOf(constraints.map((each) => (each === old ? patched(each, fields) : each)));
  const hard = constraints.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === "DoNotSchedule");
  const unlabelled = hard.find(({ topologyKey }) => getOwn(info.labels, topologyKey) === undefined);
  if (unlabelled) {
    const description = `drop the spread over ${unlabelled.topologyKey}, a label that ${info.name} lacks`;
    const podPatch = patchOf(constraints.filter((each) => each !== unlabelled));
    return [{ kind: "unspread", cost: 3.5, step: { description, podPatch } }];
  }
  for (const constraint of hard) {
    const aloneAt = (maxSkew: number) =>
      patchOf(constraints.map((each) => ({ ...each, maxSkew: each === constraint ? maxSkew : ANY_SKEW })));
    const maxSkew = firstThat(constraint.maxSkew, ANY_SKEW, (each) => passes(patched(pod, aloneAt(each))));
    if (maxSkew === constraint.maxSkew || maxSkew > ANY_SKEW) continue;
    const description = `raise the maxSkew over ${constraint.topologyKey} to ${maxSkew}`;
    const step = { description, podPatch: replacing(constraint, { maxSkew }) };
    return [{ kind: "skew", cost: 3 - constraint.maxSkew / maxSkew, step }];
  }
  return [];
}

const forbids = ({ weight, repels }: AffinityTerm) => repels && weight === undefined;

export function mendPodAffinity(misfit: Misfit): Mend[] {
  const { pod, placement, info } = misfit;
  const { shape, snapshot } = placement;
  const separates = (term: AffinityTerm, selected: Labelled, other: Resident) => {
    const domain = getOwn(info.labels, term.topologyKey);
    if (!forbids(term) || domain === undefined) return false;
    const isNear = getOwn(snapshot.node(other.nodeName)?.labels, term.topologyKey) === domain;
    return isNear && snapshot.census.selects(term, selected);
  };
  const rivals = [...snapshot.pods.values()].filter(
    (other) =>
      shape.terms.some((term) => separates(term, other, other)) ||
      other.terms.some((term) => separates(term, shape, other)),
  );
  const { podAffinity, podAntiAffinity } = pod.spec.affinity ?? {};
  if (rivals.length === 0)
    return preferring(
      "podAffinity",
      podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [],
      misfit,
    );
  const resolved = affinityTermsOf(pod).filter(forbids);
  const broken = podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.filter((_, at) => {
    const term = resolved[at];
    return term && rivals.some((other) => separates(term, other, other));
  });
  return [
    ...preferring("podAntiAffinity", broken ?? [], misfit),
    ...evicting(rivals, "for anti-affinity", misfit),
  ];
}

function preferring(
  field: "podAffinity" | "podAntiAffinity",
  terms: readonly PodAffinityTerm[],
  { pod }: Misfit,
): Mend[] {
  if (terms.length === 0) return [];
  const {
    requiredDuringSchedulingIgnoredDuringExecution: required = [],
    preferredDuringSchedulingIgnoredDuringExecution: preferred = [],
  } = pod.spec.affinity?.[field] ?? {};
  const rules = {
    requiredDuringSchedulingIgnoredDuringExecution: required.filter((term) => !terms.includes(term)),
    preferredDuringSchedulingIgnoredDuringExecution: [
      ...preferred,
      ...terms.map((podAffinityTerm) => ({ weight: 100, podAffinityTerm })),
    ],
  };
  const keys = [...new Set(terms.map(({ topologyKey }) => topologyKey))].join(" and ");
  const description = `make the ${field} over ${keys} preferred, not required`;
  return [
    { kind: "prefer", cost: 3, step: { description, podPatch: { spec: { affinity: { [field]: rules } } } } },
  ];
}
