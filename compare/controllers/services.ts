import { EndpointsResource, Pods, Services, StatefulSets } from "@reddwarf/core";
import { broken, LABELS, template, workload } from "./objects";

export function endpoints({ create, patch, remove, agree }) {
  const listening = (pod, containerPort) => {
    pod.spec.containers[0].ports = [{ name: "http", containerPort }];
    return pod;
  };
  const service = (spec = {}) => ({
    metadata: { labels: { tier: "front" } },
    spec: { selector: LABELS, ports: [{ name: "web", port: 80 }], ...spec },
  });
  const readiness =
    (...expected) =>
    ({ EndpointSlice }) =>
      expect(
        EndpointSlice.flatMap((slice) => slice.endpoints ?? [])
          .map(({ conditions }) => conditions.ready)
          .sort(),
      ).toEqual(expected);

  test("follow readiness and labels", async () => {
    await create(Services, "web", service());
    await agree(({ EndpointSlice }) => expect(EndpointSlice).toHaveLength(1));
    await create(Pods, "up", template());
    await create(Pods, "down", broken());
    await agree(readiness(false, true));
    await patch(Services, "web", { spec: { publishNotReadyAddresses: true } });
    await agree(readiness(true, true));
    await patch(Pods, "up", { metadata: { labels: { app: "debug" } } });
    await agree(readiness(true));
    await remove(Services, "web");
    await agree(({ EndpointSlice }) => expect(EndpointSlice).toEqual([]));
  });

  test("resolve a named port for each pod", async () => {
    await create(Services, "web", service({ ports: [{ name: "web", port: 80, targetPort: "http" }] }));
    await create(Pods, "one", listening(template(), 8080));
    await create(Pods, "two", listening(template(), 9090));
    await agree(readiness(true, true));
  });

  test("name the pods of a headless Service", async () => {
    await create(Services, "peers", service({ clusterIP: "None" }));
    await create(StatefulSets, "web", workload({ replicas: 2, serviceName: "peers" }));
    await agree(readiness(true, true));
  });

  test("that are written by hand are mirrored", async () => {
    await create(Services, "web", service({ selector: undefined }));
    const subset = {
      addresses: [{ ip: "10.1.0.1" }],
      notReadyAddresses: [{ ip: "10.1.0.2" }],
      ports: [{ name: "web", port: 80 }],
    };
    await create(EndpointsResource, "web", { subsets: [subset] });
    await agree(readiness(false, true));
  });
}
