import { Namespaces } from "@reddwarf/core";
import { aScheduler } from "./harness";

const term = (fields) => ({ topologyKey: "zone", labelSelector: { matchLabels: { app: "web" } }, ...fields });
const must = (kind, fields) => ({
  affinity: { [kind]: { requiredDuringSchedulingIgnoredDuringExecution: [term(fields)] } },
});
const web = { labels: { app: "web" } };
const spread = {
  ...web,
  topologySpreadConstraints: [term({ maxSkew: 1, whenUnsatisfiable: "DoNotSchedule" })],
};
const webOn = (nodeName, fields) => ({ name: `web-${nodeName}`, nodeName, ...web, ...fields });
const shy = { name: "shy", nodeName: "neighbour", ...must("podAntiAffinity") };
const team = { metadata: { name: "default", labels: { team: "a" } } };

// The waiting pod can only go to "open". Whatever helps it happens on the other nodes, which are cordoned.
// prettier-ignore
test.each([
  ["a pod that it needs comes", must("podAffinity"), [], ({ pod }) => pod(webOn("neighbour"))],
  ["a pod gets the label that it needs", must("podAffinity"), [webOn("neighbour", { labels: {} })], ({ pod }) => pod(webOn("neighbour"), "MODIFIED")],
  ["a namespace gets the label that it needs", must("podAffinity", { namespaceSelector: { matchLabels: { team: "a" } } }), [webOn("neighbour")], ({ other }) => other(Namespaces, team)],
  ["it becomes the first of its kind", { ...web, ...must("podAffinity") }, [webOn("far")], ({ pod }) => pod(webOn("far"), "DELETED")],
  ["a pod that it shuns goes", must("podAntiAffinity"), [webOn("neighbour")], ({ pod }) => pod(webOn("neighbour"), "DELETED")],
  ["a pod that shuns it goes", web, [shy], ({ pod }) => pod(shy, "DELETED")],
  ["the emptiest domain fills", spread, [webOn("neighbour")], ({ pod }) => pod(webOn("far"))],
  ["a pod in its domain begins to terminate", spread, [webOn("neighbour")], ({ pod }) => pod(webOn("neighbour", { deletionTimestamp: "now" }), "MODIFIED")],
])("a waiting pod sleeps through other pods' comings and goings, and is bound when %s", async (_name, waiter, residents, help) => {
  const cluster = aScheduler();
  const { scheduler, node, pod, sent } = cluster;
  node({ name: "open", labels: { zone: "a" } });
  node({ name: "neighbour", labels: { zone: "a" }, unschedulable: true });
  node({ name: "far", labels: { zone: "b" }, unschedulable: true });
  for (const resident of residents) pod(resident);
  pod({ name: "waiter", ...waiter });
  expect(await sent()).toEqual([]);

  for (const type of ["ADDED", "DELETED"]) pod({ name: "stranger", nodeName: "open" }, type);
  expect(scheduler.isIdle).toBe(true);

  help(cluster);
  expect(await sent()).toEqual(["waiter>open"]);
});
