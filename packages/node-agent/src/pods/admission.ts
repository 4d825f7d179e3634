import {
  brandOfPod,
  type HostPort,
  hostPortsClash,
  hostPortsOf,
  keyOf,
  type Pod,
  podRequests,
  ResourceQuantities,
} from "@reddwarf/core";
import { HOST_OS } from "../node/description";
import type { PodContext } from "./context";
import type { Cause } from "./state";
import { unmetSecuritySettings } from "./unsupported";

const ONE_POD = ResourceQuantities.from({ pods: 1 });

/** The node's own check of a pod, which holds even when someone has bound it by hand. */
export class Admission {
  private readonly taken = new Map<string, ResourceQuantities>();
  private readonly hostPorts = new Map<string, { holder: string; ports: readonly HostPort[] }>();
  private free: ResourceQuantities;

  constructor(private readonly context: Pick<PodContext, "node" | "runtime">) {
    this.free = context.node.allocatable;
  }

  /** Why the pod can't run here, if so. */
  refusalOf(pod: Pod): Cause | undefined {
    const { node, runtime } = this.context;
    const refuse = (reason: string, why: string) => ({ reason, message: `Pod was rejected: ${why}` });
    const brand = brandOfPod(pod, node.defaultBrand);
    if (!node.brands.includes(brand)) {
      return refuse(
        "UnsupportedBrand",
        `it wants the brand ${brand}, and the node offers ${node.brands.join(", ")}`,
      );
    }
    if (pod.spec.os?.name === "windows") return refuse("PodOSNotSupported", `the node runs ${HOST_OS}`);
    const unmet = unmetSecuritySettings(pod, runtime);
    if (unmet.length > 0) {
      return refuse(
        "UnsupportedSecurityContext",
        `the ${runtime.name} runtime can't honour ${unmet.join(", ")}`,
      );
    }
    const impossible = runtime.refusalOf?.(pod, brand);
    if (impossible) return refuse("UnsupportedPod", impossible);
    const clash = this.portClashOf(pod);
    if (clash) return refuse("NodePorts", clash);
    const needs = needsOf(pod);
    const short = [...node.allocatable.amounts.keys()].find(
      (name) => needs.get(name) > Math.max(this.free.get(name), 0),
    );
    if (!short) return undefined;
    const [wanted, left] = [needs, this.free].map((amounts) => amounts.toResourceList()[short]);
    return refuse(
      `OutOf${short}`,
      `it requests ${wanted ?? ""} of ${short}, and the node has ${left ?? ""} left`,
    );
  }

  take(pod: Pod): void {
    const needs = needsOf(pod);
    this.taken.set(pod.metadata.uid, needs);
    this.free = this.free.minus(needs);
    const ports = hostPortsOf(pod.spec);
    if (ports.length > 0) this.hostPorts.set(pod.metadata.uid, { holder: keyOf(pod.metadata), ports });
  }

  giveBack(uid: string): void {
    this.free = this.free.plus(this.taken.get(uid) ?? ResourceQuantities.NONE);
    this.taken.delete(uid);
    this.hostPorts.delete(uid);
  }

  private portClashOf({ spec }: Pod): string | undefined {
    const wanted = hostPortsOf(spec);
    for (const { holder, ports } of this.hostPorts.values()) {
      const held = ports.find((port) => wanted.some((each) => hostPortsClash(each, port)));
      if (held) return `the pod ${holder} has the host port ${held.port}/${held.protocol}`;
    }
    return undefined;
  }
}

function needsOf(pod: Pod): ResourceQuantities {
  return podRequests(pod.spec).plus(ONE_POD);
}
