import { type Trigger, trigger, type WatchSet } from "@reddwarf/client";
import {
  isPodFinished,
  isPodReady,
  jsonEqual,
  keyOf,
  type Pod,
  Pods,
  type ResourceEvent,
  type Service,
  Services,
} from "@reddwarf/core";
import { byNamespace } from "./ownership";
import { selectsPods } from "./service-pods";

const labelKey = (namespace: string | undefined, [key, value]: [string, string]) =>
  `${namespace ?? ""} ${key}=${value}`;

/** A pod needs every label of a selector, so any one of them serves to find the Service by. */
function byOneLabel(service: Service): string | undefined {
  const label = Object.entries(service.spec.selector ?? {}).at(-1);
  return label && selectsPods(service) ? labelKey(service.metadata.namespace, label) : undefined;
}

/**
 * Which pods each Service selects. A pod's change looks only at Services that share a label with it, and a
 * namespace's pods are gone through only when a selector is new.
 */
export class Selections {
  /** By the Service's key, then by the pod's name. */
  private readonly selected = new Map<string, Map<string, Pod>>();
  private readonly servicesWith;
  private readonly podsIn;

  constructor(watchSet: WatchSet) {
    const services = watchSet.watch(Services);
    this.servicesWith = services.cache.index(byOneLabel);
    this.podsIn = watchSet.watch(Pods).cache.index(byNamespace);
    services.subscribe(({ object, previous }) => {
      const isSame =
        previous && selectsPods(object) && jsonEqual(previous.spec.selector, object.spec.selector);
      if (!isSame) this.selected.delete(keyOf(object.metadata));
    });
  }

  /** Keeps the selections current, and wakes the Services that a pod's change matters to. */
  podTrigger(): Trigger {
    return trigger(Pods, (event) => this.follow(event));
  }

  podsOf(service: Service): Pod[] {
    const key = keyOf(service.metadata);
    let pods = this.selected.get(key);
    if (!pods) {
      const matching = this.podsIn(service.metadata.namespace ?? "").filter((pod) => selects(service, pod));
      this.selected.set(key, (pods = new Map(matching.map((pod) => [pod.metadata.name, pod]))));
    }
    return [...pods.values()];
  }

  /** The keys of the Services that select a pod. */
  servicesOf(pod: Pod): string[] {
    return Object.entries(pod.metadata.labels ?? {})
      .flatMap((label) => this.servicesWith(labelKey(pod.metadata.namespace, label)))
      .filter((service) => selects(service, pod))
      .map((service) => keyOf(service.metadata));
  }

  private follow({ type, object, previous }: ResourceEvent<Pod>): string[] {
    const { name } = object.metadata;
    const [before, now] = [previous ? this.servicesOf(previous) : [], this.servicesOf(object)];
    for (const key of [...before, ...now]) this.selected.get(key)?.delete(name);
    if (type !== "DELETED") for (const key of now) this.selected.get(key)?.set(name, object);
    const keys = [...before, ...now];
    const isNews = keys.length > 0 && !jsonEqual(previous && standingOf(previous), standingOf(object));
    return isNews ? keys : [];
  }
}

function selects({ spec: { selector = {} } }: Service, { metadata: { labels } }: Pod): boolean {
  return Object.entries(selector).every(([key, value]) => labels?.[key] === value);
}

/** All that can change in a pod and shows in an endpoint. A pod without an address is in none. */
function standingOf(pod: Pod): unknown[] | undefined {
  const { metadata, status } = pod;
  if (!status.podIP) return undefined;
  const { uid, labels, deletionTimestamp } = metadata;
  return [uid, labels, deletionTimestamp, status.podIP, status.podIPs, isPodReady(pod), isPodFinished(pod)];
}
