import {
  clusterIpOf,
  isPodReady,
  keyOf,
  type Pod,
  Pods,
  type Service,
  Services,
  targetPortOf,
} from "@reddwarf/core";
import type { ProvisionApi } from "../pods/provisions";
import { API_SERVICE } from "./api-door";
import type { Frontend } from "./forwarder";
import { LoopbackDoors } from "./loopback-doors";
import { FrontendTable } from "./table";

const LOOPBACK = "127.0.0.1";

/** For a node that can't route Services: says so on each of them, once. */
export function warnOfServices({ watchSet, events, node }: ProvisionApi, why: string): void {
  const warned = new Set<string>();
  watchSet.watch(Services).subscribe(({ type, object: service }) => {
    const { uid } = service.metadata;
    if (type === "DELETED") return void warned.delete(uid);
    if (warned.has(uid) || !clusterIpOf(service) || keyOf(service.metadata) === API_SERVICE) return;
    warned.add(uid);
    const message = `The node ${node.name} does not route this Service: ${why}`;
    events.record(Services, service, { type: "Warning", reason: "NotRouted", message });
  });
}

/**
 * For pods that share the host's network: their Services' TCP node ports, on the loopback. It goes by the pods, since
 * those of a node at 127.0.0.1 are in no EndpointSlice.
 */
export function relayNodePorts(api: ProvisionApi): void {
  const { watchSet, node } = api;
  const services = watchSet.watch(Services);
  const pods = watchSet.watch(Pods, { fieldSelector: `spec.nodeName=${node.name}` });
  const withNodePorts = services.cache.index(({ metadata, spec }) =>
    spec.ports?.some(({ nodePort }) => nodePort) ? metadata.namespace : undefined,
  );
  const table = new FrontendTable();
  const doors = new LoopbackDoors(LOOPBACK, api);
  let updated = Promise.resolve();

  function refresh(name: string): void {
    const service = services.cache.get(name);
    if (!service) table.remove(name);
    else
      table.set({ name, since: service.metadata.creationTimestamp }, nodePorts(service, pods.cache.list()));
    updated = updated.then(() => doors.update(table.takeChanges()));
  }
  services.subscribe(({ object }) => refresh(keyOf(object.metadata)));
  pods.subscribe(({ object }) => {
    for (const { metadata } of withNodePorts(object.metadata.namespace ?? "")) refresh(keyOf(metadata));
  });
}

function nodePorts(service: Service, pods: readonly Pod[]): Frontend[] {
  return (service.spec.ports ?? []).flatMap((servicePort) => {
    const { protocol = "TCP", nodePort } = servicePort;
    if (protocol !== "TCP" || !nodePort) return [];
    const backends = pods
      .filter((pod) => isBackendOf(service, pod))
      .flatMap((pod) => {
        const port = targetPortOf(servicePort, pod);
        // A pod that listens on the node port itself needs no relay, which would only call itself.
        return port && port !== nodePort ? { address: LOOPBACK, port } : [];
      });
    return backends.length > 0 ? { protocol, port: nodePort, backends } : [];
  });
}

function isBackendOf({ metadata, spec }: Service, pod: Pod): boolean {
  const { namespace, labels, deletionTimestamp } = pod.metadata;
  const wanted = Object.entries(spec.selector ?? {});
  const isSelected = wanted.length > 0 && wanted.every(([key, value]) => labels?.[key] === value);
  return isSelected && namespace === metadata.namespace && !deletionTimestamp && isPodReady(pod);
}
