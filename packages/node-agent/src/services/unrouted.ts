import { clusterIpOf, EndpointSlices, keyOf, type Service, serviceKeyOf, Services } from "@reddwarf/core";
import type { ProvisionApi } from "../pods/provisions";
import { API_SERVICE } from "./api-door";
import { serviceFrontends } from "./frontends";
import { LoopbackDoors } from "./loopback-doors";
import { FrontendTable } from "./table";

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

/** For pods that share the host's network: their Services' TCP node ports, on the loopback. */
export function relayNodePorts(api: ProvisionApi): void {
  const { watchSet, node } = api;
  const services = watchSet.watch(Services);
  const slices = watchSet.watch(EndpointSlices);
  const slicesOf = slices.cache.index(serviceKeyOf);
  const table = new FrontendTable();
  const doors = new LoopbackDoors("127.0.0.1", api);
  let updated = Promise.resolve();

  const nodePortsOf = (service: Service) =>
    serviceFrontends(service, slicesOf(keyOf(service.metadata)), node.name)
      .map((each) => ({ ...each, backends: each.backends.filter(({ address }) => address === node.address) }))
      .filter(({ address, backends }) => !address && backends.length > 0)
      // A pod that listens on the node port itself needs no relay, which would only call itself.
      .filter(({ port, backends }) => backends.every((backend) => backend.port !== port));

  function refresh(name = ""): void {
    const service = services.cache.get(name);
    if (service) table.set({ name, since: service.metadata.creationTimestamp }, nodePortsOf(service));
    else table.remove(name);
    updated = updated.then(() => doors.update(table.takeChanges()));
  }
  services.subscribe(({ object }) => refresh(keyOf(object.metadata)));
  slices.subscribe(({ object, previous = object }) => {
    for (const slice of [object, previous]) refresh(serviceKeyOf(slice));
  });
}
