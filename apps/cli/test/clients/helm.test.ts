import { ConfigMaps, Deployments, Pods, Secrets, Services } from "@reddwarf/core";
import { describeWith, until } from "@reddwarf/testing";
import { here, useCluster } from "./fixture";

describeWith(["helm"], "Helm", () => {
  const world = useCluster();

  async function aRelease() {
    const namespace = await world.cluster.createNamespace();
    const { call } = world.client("helm", "--namespace", namespace);
    const list = async (resource) => (await world.cluster.client.list(resource, { namespace })).items;
    const named = async (resource, name) => (await list(resource)).find((one) => one.metadata.name === name);
    return {
      list,
      helm: call,
      withChart: (verb, flags) => call([verb, "greeter", here("chart"), ...flags.split(" ")]),
      history: async () => JSON.parse(await call("history greeter -o json")).map(({ status }) => status),
      async state() {
        const { spec, status } = await named(Deployments, "greeter");
        return {
          greeting: spec.template.spec.containers[0].args[0],
          available: status.availableReplicas,
          services: (await list(Services)).length,
          password: (await named(Secrets, "greeter")).data.password,
          hook: (await named(ConfigMaps, "greeter-hook")).data.revision,
        };
      },
    };
  }

  test.each(["true", "false"])("takes a release through its life, with --server-side=%s", async (mode) => {
    const { helm, withChart, history, state, list } = await aRelease();
    const flags = `--wait --server-side=${mode}`;
    await withChart("install", flags);
    const first = await state();
    expect(first).toMatchObject({ greeting: "hello", available: 1, services: 0, hook: "1" });

    await withChart("upgrade", `${flags} --set greeting=hi,replicas=2,exposed=true`);
    expect(await state()).toEqual({ ...first, greeting: "hi", available: 2, services: 1, hook: "2" });

    await helm(`rollback greeter 1 ${flags}`);
    expect(await state()).toEqual({ ...first, hook: "2" });
    expect(await history()).toEqual(["superseded", "superseded", "deployed"]);

    // With --cascade=foreground, Helm 4.2's wait now and then fails on an object that is still terminating.
    await helm("uninstall greeter --wait");
    expect([await list(Deployments), await list(Secrets)]).toEqual([[], []]);
    await until(async () => expect(await list(Pods)).toEqual([]));
  });

  test("--wait fails an upgrade whose pods can't run", async () => {
    const { withChart, history } = await aRelease();
    await withChart("install", "--wait");
    await expect(withChart("upgrade", "--wait --timeout=2s --set nodeSelector.disk=none")).rejects.toThrow(
      "UPGRADE FAILED",
    );
    expect(await history()).toEqual(["deployed", "failed"]);
  });
});
