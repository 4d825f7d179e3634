import { SERVICE_NAME_LABEL, Services } from "@reddwarf/core";
import { until } from "@reddwarf/testing";
import { Breaker } from "../src/extenders/breaker";
import { destinationOf } from "../src/extenders/destination";
import { Declined } from "../src/extenders/protocol";

test("a Service's port leads to the target port of a ready endpoint, under the name in the URL", async () => {
  const metadata = { namespace: "ns", name: "s", labels: { [SERVICE_NAME_LABEL]: "s" } };
  const service = { metadata, spec: { ports: [{ name: "web", port: 443, protocol: "TCP" }] } };
  const endpoints = [{ addresses: ["10.0.0.1"], conditions: { ready: false } }, { addresses: ["10.0.0.2"] }];
  const slice = { metadata, addressType: "IPv4", ports: [{ name: "web", port: 8443 }], endpoints };
  const watch = (resource) => ({
    cache: resource === Services ? new Map([["ns/s", service]]) : { list: () => [slice] },
  });
  const find = (url) => destinationOf(new URL(url), { watch })();
  const servername = "s.ns.svc.cluster.local";
  expect(await find(`https://${servername}`)).toEqual({ hostname: "10.0.0.2", port: 8443, servername });
  await expect(find("http://s.ns.svc")).rejects.toThrow("has no TCP port 80");
  endpoints.pop();
  await expect(find("https://s.ns.svc")).rejects.toThrow("has no ready endpoint");
});

test("a breaker opens at the third failure, and again when its one trial fails", async () => {
  const stopping = new AbortController();
  const breaker = new Breaker({ probe: async () => true, onChange() {}, signal: stopping.signal });
  let calls = 0;
  const failAll = (count, error) =>
    Promise.allSettled(
      Array.from({ length: count }, () => breaker.run(() => ++calls && Promise.reject(error))),
    );
  await failAll(5, new Declined("not this pod"));
  await failAll(2, new Error("down"));
  expect(breaker.isOpen).toBe(false);
  await failAll(1, new Error("down"));
  await failAll(10, new Error("down"));
  expect([breaker.isOpen, calls]).toEqual([true, 8]);
  await until(() => !breaker.isOpen);
  await failAll(10, new Error("down"));
  expect([breaker.isOpen, calls]).toEqual([true, 9]);
  stopping.abort();
});

test("when a breaker opens, no caller waits for a time-out of its own", async () => {
  const breaker = new Breaker({ probe: async () => false, onChange() {}, signal: AbortSignal.abort() });
  const timeOuts = [];
  const hang = () => new Promise((_resolve, reject) => timeOuts.push(reject));
  const outcomes = Promise.allSettled(Array.from({ length: 200 }, () => breaker.run(hang)));
  for (const sent of [16, 17, 18]) {
    await until(() => timeOuts.length === sent);
    timeOuts[sent - 16](new Error("late"));
  }
  expect((await outcomes).map(({ reason }) => reason.message)).toEqual(Array(200).fill("late"));
  expect(timeOuts).toHaveLength(18);
});
