import type { SchedulingClass } from "@reddwarf/client";
import { type Affinity, type ApiObject, getOwn, type Pod, type StoredMeta } from "@reddwarf/core";
import { affinityTermsOf } from "../affinity-terms";
import type { Presence } from "../pod-shape";
import { CLASS_ANNOTATION } from "./annotation";
import { withRules } from "./rules";

/** What decides a pod's class. */
type Chooser = Pick<StoredMeta, "namespace" | "annotations">;

/** Whether a change concerns a pod. */
export type Concerns = (pod: Chooser) => boolean;

/** A pod with its class's rules added, or why it must wait. */
export type Classed =
  | { readonly pod: Pod; readonly problem?: undefined }
  | { readonly pod?: undefined; readonly problem: string };

type Entry = { readonly rules: SchedulingClass["spec"] } | { readonly problem: string };

/** No class has a longer name, but an annotation may be far longer. */
const NAME_LENGTH_MAX = 253;

/** The SchedulingClasses, and which one each pod has. */
export class Classes {
  /** Told of each change, with a test for the pods that it concerns. */
  onChange: ((concerns: Concerns) => void) | undefined;
  private absence: string | undefined;
  private readonly entries = new Map<string, Entry>();
  private readonly ofNamespaces = new Map<string, string>();
  private readonly withTerms = new WeakMap<Presence, { affinity: Affinity; presence: Presence }>();
  private namedExtenders = new Set<string>();

  /** `extenders` are the names of those configured. Without it, a class may name any. */
  constructor(private readonly extenders?: readonly string[]) {}

  /** `faults` are what the kind's schema finds wrong, which a server with another CRD may have let in. */
  set(
    { metadata: { name }, spec = {} }: ApiObject & Partial<SchedulingClass>,
    faults: readonly string[],
  ): void {
    const [fault] = faults;
    this.entries.set(name, fault ? { problem: `is malformed: ${fault}` } : { rules: spec });
    this.changed(name);
  }

  delete(name: string): void {
    this.entries.delete(name);
    this.changed(name);
  }

  /** Why there can be none, on a server that doesn't offer them to us. */
  setAbsence(absence: string | undefined): void {
    this.absence = absence;
    this.onChange?.((pod) => this.nameOf(pod) !== "");
  }

  setNamespace({ name, annotations }: Pick<StoredMeta, "name" | "annotations">): void {
    const [before, after] = [this.ofNamespaces.get(name), annotations?.[CLASS_ANNOTATION]];
    if (after === undefined) this.ofNamespaces.delete(name);
    else this.ofNamespaces.set(name, after);
    if (before !== after) this.onChange?.(({ namespace }) => namespace === name);
  }

  /** Empty for none. With an empty annotation, a pod declines its namespace's class. */
  nameOf({ annotations, namespace = "" }: Chooser): string {
    return (annotations?.[CLASS_ANNOTATION] ?? this.ofNamespaces.get(namespace) ?? "").trim();
  }

  apply(pod: Pod): Classed {
    const name = this.nameOf(pod.metadata);
    if (!name) return { pod };
    const waits = (problem: string) => ({
      problem: `SchedulingClass ${JSON.stringify(name.slice(0, NAME_LENGTH_MAX))} ${problem}.`,
    });
    const entry = this.entries.get(name);
    if (!entry) return waits(this.absence ? `not found: ${this.absence}` : "not found");
    if ("problem" in entry) return waits(entry.problem);
    const obstacle = this.obstacleIn(entry.rules, pod);
    return obstacle ? waits(obstacle) : { pod: withRules(pod, entry.rules) };
  }

  /** A pod that has a node, with the terms by which its class draws and repels other pods. */
  applyToBound(pod: Presence): Presence {
    const own = pod.own ?? pod;
    const affinity = this.rulesOf(own)?.affinity;
    if (!affinity || !(affinity.podAffinity ?? affinity.podAntiAffinity)) return own;
    const known = this.withTerms.get(own);
    if (known?.affinity === affinity) return known.presence;
    const terms = [...own.terms, ...affinityTermsOf({ metadata: own, spec: { affinity } })];
    const presence = { ...own, terms, own };
    this.withTerms.set(own, { affinity, presence });
    return presence;
  }

  /** An extender that some class names is for the pods of those classes alone. */
  admits(extender: string, pod: Pod): boolean {
    if (!this.namedExtenders.has(extender)) return true;
    return this.rulesOf(pod.metadata)?.extenders?.some((url) => extenderName(url) === extender) ?? false;
  }

  private rulesOf(pod: Chooser): SchedulingClass["spec"] | undefined {
    const entry = this.entries.size > 0 ? this.entries.get(this.nameOf(pod)) : undefined;
    return entry && "rules" in entry ? entry.rules : undefined;
  }

  private obstacleIn(
    { nodeSelector = {}, extenders }: SchedulingClass["spec"],
    pod: Pod,
  ): string | undefined {
    const unknown = extenders?.find((url) => this.extenders?.includes(extenderName(url)) === false);
    if (unknown) return `names the extender ${unknown}, which is not in the scheduler's configuration`;
    for (const [key, value] of Object.entries(nodeSelector)) {
      const own = getOwn(pod.spec.nodeSelector, key) ?? value;
      if (own !== value) return `selects nodes with ${key}=${value}, and the pod those with ${key}=${own}`;
    }
    return undefined;
  }

  private changed(name: string): void {
    const all = [...this.entries.values()].flatMap((entry) => ("rules" in entry ? entry.rules : []));
    this.namedExtenders = new Set(all.flatMap(({ extenders = [] }) => extenders.map(extenderName)));
    this.onChange?.((pod) => this.nameOf(pod) === name);
  }
}

/** An extender goes by its `urlPrefix`, without a slash at the end. */
export function extenderName(urlPrefix: string): string {
  let end = urlPrefix.length;
  while (urlPrefix[end - 1] === "/") end--;
  return urlPrefix.slice(0, end);
}
