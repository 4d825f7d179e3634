import { type LabelRequirement, matchesLabels } from "@reddwarf/core";
import type { PodShape } from "../pod-shape";
import { SelectorIndex } from "./selector-index";

interface Selection {
  readonly namespace: string;
  readonly selector: readonly LabelRequirement[];
}

/** The selectors of Services and controllers, which say what pods belong together. */
export class Workloads {
  /** By `NAMESPACE/KIND/NAME`. */
  private readonly selections = new Map<string, Selection>();
  private readonly services = new SelectorIndex<Selection>();
  /** For as long as no selector changes. */
  private fellows = new WeakMap<PodShape, readonly LabelRequirement[]>();

  /** `id` is `KIND/NAME`. An empty selector takes the entry away. */
  set(namespace: string, id: string, selector: readonly LabelRequirement[]): void {
    this.fellows = new WeakMap();
    const key = `${namespace}/${id}`;
    const known = this.selections.get(key);
    if (known) this.services.delete(known.selector, known);
    this.selections.delete(key);
    if (selector.length === 0) return;
    const selection = { namespace, selector };
    this.selections.set(key, selection);
    if (id.startsWith("Service/")) this.services.add(selector, selection);
  }

  /** Selects the pods that have this one's controller and all of its Services. Empty if it has neither. */
  fellowsOf(shape: PodShape): readonly LabelRequirement[] {
    let selector = this.fellows.get(shape);
    if (!selector) this.fellows.set(shape, (selector = this.findFellowsOf(shape)));
    return selector;
  }

  private findFellowsOf({ namespace, labels, workload }: PodShape): LabelRequirement[] {
    const services = this.services
      .candidatesFor(labels)
      .filter((service) => service.namespace === namespace && matchesLabels(service.selector, labels));
    const controller = workload && this.selections.get(`${namespace}/${workload}`);
    return (controller ? [controller, ...services] : services).flatMap(({ selector }) => selector);
  }
}
