// The HostConfig operator's tests, for any server that runs the workload controllers. No node runs the pods.
import { randomUUID } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client, HostConfigs } from "@reddwarf/client";
import { installKinds } from "@reddwarf/client/kinds";
import {
  CustomResourceDefinitions,
  DaemonSets,
  Deployments,
  Namespaces,
  Nodes,
  Pods,
  RoleBindings,
  Roles,
  ServiceAccounts,
} from "@reddwarf/core";
import { built, Program, REPOSITORY, run, scratchDirectory, until } from "@reddwarf/testing";
import { parse } from "yaml";

/** With `isBuiltIn` the server has the kind and its operator. Otherwise both are brought, with rights in two namespaces. */
export function describeHostConfig(title, adminConfig, { group, isBuiltIn = false }) {
  describe(title, () => {
    const resource = { ...HostConfigs, group };
    const id = `hosts-${randomUUID().slice(0, 8)}`;
    const [namespace, second, foreign] = ["a", "b", "c"].map((end) => `${id}-${end}`);
    let admin, directory, operator;

    beforeAll(async () => {
      [admin, directory] = [new Client(adminConfig()), scratchDirectory()];
      for (const name of [namespace, second, foreign]) await admin.create(Namespaces, { metadata: { name } });
      await admin.create(Nodes, { metadata: { name: id, labels: { fleet: id } } });
      if (!isBuiltIn) operator = await bringOperator();
    });
    afterAll(async () => {
      await operator?.stop("SIGTERM");
      await admin.delete(Nodes, { name: id });
      for (const name of [namespace, second, foreign]) await admin.delete(Namespaces, { name });
      if (!isBuiltIn) await admin.delete(CustomResourceDefinitions, { name: `hostconfigs.${group}` });
      admin.close();
      rmSync(directory, { recursive: true });
    });

    async function bringOperator() {
      const { stdout } = await run([...built("cli"), "crd", "generate", "--api-group", group, "-o", "json"]);
      const definition = JSON.parse(stdout).items.find(({ spec }) => spec.names.kind === "HostConfig");
      await installKinds(admin, [{ ...resource, definition: () => definition }]);
      const example = readFileSync(join(REPOSITORY, "examples/host-operator-role.yaml"), "utf8");
      const { rules } = parse(example.replaceAll("reddwarf.io", group));
      await admin.create(ServiceAccounts, { metadata: { namespace, name: "op" } });
      for (const metadata of [namespace, second].map((each) => ({ namespace: each, name: "op" }))) {
        await admin.create(Roles, { metadata, rules });
        const roleRef = { apiGroup: Roles.group, kind: "Role", name: "op" };
        await admin.create(RoleBindings, {
          metadata,
          roleRef,
          subjects: [{ kind: "ServiceAccount", namespace, name: "op" }],
        });
      }
      const path = `/api/v1/namespaces/${namespace}/serviceaccounts/op/token`;
      const { token } = (await admin.transport.request("POST", path, { spec: {} })).status;
      const { server, ca, insecureSkipVerify } = adminConfig();
      const trust = {
        "certificate-authority-data": ca && btoa(ca),
        "insecure-skip-tls-verify": insecureSkipVerify,
      };
      const kubeconfig = {
        "current-context": "op",
        contexts: [{ name: "op", context: { cluster: "op", user: "op" } }],
        clusters: [{ name: "op", cluster: { server, ...trust } }],
        users: [{ name: "op", user: { token } }],
      };
      writeFileSync(join(directory, "kubeconfig"), JSON.stringify(kubeconfig));
      const env = { ...process.env, KUBECONFIG: join(directory, "kubeconfig"), OPERATOR_API_GROUP: group };
      return new Program([...built("cli"), "host-operator", "--namespaces", `${namespace},${second}`], {
        env,
      });
    }

    const additions = { nodeSelector: { fleet: id }, tolerations: [{ operator: "Exists" }] };
    const create = (name, spec = {}, where = namespace) =>
      admin.create(resource, { metadata: { namespace: where, name }, spec: { image: "host:1", ...spec } });
    const change = (name, spec) => admin.patch(resource, { namespace, name }, { spec });
    const podsOf = async (name) =>
      (await admin.list(Pods, { namespace, labelSelector: `${group}/host-config=${name}` })).items;
    const statusBecomes = (name, status, reason) =>
      until(async () =>
        expect((await admin.get(resource, { namespace, name })).status).toMatchObject({
          ...status,
          conditions: [{ reason }],
        }),
      );
    async function makeReady(name, count) {
      await until(async () => (await podsOf(name)).length === count);
      const status = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
      for (const { metadata } of await podsOf(name))
        await admin.patch(Pods, metadata, { status }, { subresource: "status" });
    }

    test("runs the hosts as a Deployment, counts the ready ones, and takes them with it", async () => {
      const resources = { requests: { cpu: "10m" }, limits: { memory: 1024 } };
      const container = { args: ["--lattice", "x"], env: [{ name: "A", value: "1" }] };
      const schedulingOptions = { resources, podTemplateAdditions: additions };
      await create("full", { replicas: 2, brand: "lx", ...container, schedulingOptions });
      await statusBecomes("full", { workload: "Deployment", hosts: 2, readyHosts: 0 }, "HostsNotReady");
      expect((await podsOf("full"))[0]).toMatchObject({
        metadata: { annotations: { "reddwarf.io/zone-brand": "lx" } },
        spec: {
          ...additions,
          containers: [{ image: "host:1", ...container, resources: { requests: { cpu: "10m" } } }],
        },
      });
      await makeReady("full", 2);
      await statusBecomes("full", { desiredHosts: 2, readyHosts: 2 }, "HostsReady");

      await admin.patch(
        resource,
        { namespace, name: "full" },
        { spec: { replicas: 1 } },
        { subresource: "scale" },
      );
      await statusBecomes("full", { desiredHosts: 1, readyHosts: 1, observedGeneration: 2 }, "HostsReady");
      await admin.delete(resource, { namespace, name: "full" });
      await until(async () => (await podsOf("full")).length === 0);
    });

    test("switches to a DaemonSet and back, and the two never run together", async () => {
      const ref = { namespace, name: "switch" };
      await create("switch", { schedulingOptions: { podTemplateAdditions: additions } });
      await makeReady("switch", 1);
      const [{ metadata: oldPod }] = await podsOf("switch");
      await admin.patch(Pods, oldPod, { metadata: { finalizers: ["example.com/slow"] } });
      await change("switch", { schedulingOptions: { daemonset: true } });
      await statusBecomes("switch", {}, "Switching");
      await until(async () => (await admin.get(Pods, oldPod)).metadata.deletionTimestamp !== undefined);
      expect(await admin.find(DaemonSets, ref)).toBeUndefined();

      await admin.patch(Pods, oldPod, { metadata: { finalizers: null } });
      await statusBecomes("switch", { workload: "DaemonSet", desiredHosts: 1, hosts: 1 }, "HostsNotReady");
      expect(await admin.find(Deployments, ref)).toBeUndefined();
      await makeReady("switch", 1);
      await statusBecomes("switch", { readyHosts: 1 }, "HostsReady");

      await change("switch", { schedulingOptions: { daemonset: false } });
      await statusBecomes("switch", { workload: "Deployment", hosts: 1 }, "HostsNotReady");
      expect(await admin.find(DaemonSets, ref)).toBeUndefined();
    });

    test("keeps the old workload when the new one is refused, and mends one that was edited", async () => {
      const ref = { namespace, name: "kept" };
      await create("kept");
      await until(() => admin.patch(Deployments, ref, { spec: { replicas: 0 } }));
      await until(async () => (await admin.get(Deployments, ref)).spec.replicas === 1);
      await change("kept", {
        schedulingOptions: { daemonset: true, podTemplateAdditions: { restartPolicy: "Never" } },
      });
      await statusBecomes("kept", { workload: "Deployment" }, "InvalidWorkload");
      expect((await admin.get(Deployments, ref)).metadata.deletionTimestamp).toBeUndefined();
    });

    test("leaves someone else's Deployment of that name alone", async () => {
      const labels = { app: "theirs" };
      const template = { metadata: { labels }, spec: { containers: [{ name: "c", image: "theirs" }] } };
      const spec = { replicas: 0, selector: { matchLabels: labels }, template };
      await admin.create(Deployments, { metadata: { namespace, name: "theirs" }, spec });
      await create("theirs");
      await statusBecomes("theirs", {}, "WorkloadFailed");
      expect((await admin.get(Deployments, { namespace, name: "theirs" })).metadata.generation).toBe(1);
    });

    test.each([
      ["spec.schedulingOptions.podTemplateAdditions.containers", { containers: [{ name: "x" }] }],
      ["spec.schedulingOptions.podTemplateAdditions.initContainers", { initContainers: [] }],
      ["spec.schedulingOptions.podTemplateAdditions.hostNetwork", { hostNetwork: "yes" }],
    ])("refuses %s with 422", async (field, podTemplateAdditions) => {
      const refusal = await create("bad", { schedulingOptions: { podTemplateAdditions } }).catch(
        (error) => error,
      );
      expect(refusal.code).toBe(422);
      expect(refusal.details.causes.map((cause) => cause.field)).toContain(field);
    });

    test(
      isBuiltIn ? "works in every namespace" : "works in its two namespaces alone, and is never refused",
      async () => {
        for (const where of [foreign, second]) await create("far", {}, where);
        for (const where of isBuiltIn ? [second, foreign] : [second])
          await until(() => admin.get(Deployments, { namespace: where, name: "far" }));
        if (isBuiltIn) return;
        expect(await admin.find(Deployments, { namespace: foreign, name: "far" })).toBeUndefined();
        expect(operator.stderr).not.toMatch(/forbidden/i);
      },
    );
  });
}
