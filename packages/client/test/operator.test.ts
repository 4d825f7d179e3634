import { spawnSync } from "node:child_process";
import { ConfigMaps, Events, Leases, RoleBindings, Secrets, ServiceAccounts, Services } from "@reddwarf/core";
import { freePort, TestCluster, until } from "@reddwarf/testing";
import { aborted, runController, runOperator, Subject, TerminalError, whileLeader } from "../src";
import { newIdentity } from "../src/leader/identity";
import { cableTo } from "./cable";

let cluster, admin, namespace, stops, warnings;
const quiet = () => undefined;
const warn = (fields, message) => warnings.push({ ...fields, message });
const logger = { debug: quiet, info: quiet, warn, error: warn };

beforeAll(async () => {
  cluster = await TestCluster.start();
  admin = cluster.client;
  await cluster.startDaemon("controller");
});
afterAll(() => cluster.stop());
beforeEach(async () => ([namespace, stops, warnings] = [await cluster.createNamespace(), [], []]));
afterEach(() => Promise.all(stops.map((stop) => stop())));

/** Returns the function that stops it. */
function background(run) {
  const stopping = new AbortController();
  const running = run(stopping.signal);
  const stop = () => {
    stopping.abort();
    return running;
  };
  stops.push(stop);
  return stop;
}

const operate = (controller, options = {}) =>
  background((signal) =>
    runOperator({
      name: "tester",
      config: cluster.config,
      namespaces: [namespace],
      controllers: [(context) => runController({ name: "test", ...controller(context) }, context)],
      logger,
      signal,
      ...options,
    }),
  );

describe("an operator", () => {
  test("needs rights in its namespaces alone, joins them, and narrows a kind", async () => {
    const [second, foreign] = [await cluster.createNamespace(), await cluster.createNamespace()];
    await admin.create(ServiceAccounts, { metadata: { namespace, name: "op" } });
    for (const allowed of [namespace, second])
      await admin.create(RoleBindings, {
        metadata: { namespace: allowed, name: "op" },
        roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin" },
        subjects: [{ kind: "ServiceAccount", namespace, name: "op" }],
      });
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/op/token`;
    const { status } = await admin.transport.request("POST", path, { spec: {} });
    const config = { server: cluster.config.server, ca: cluster.config.ca, token: status.token };

    const [reconciled, events, healthPort] = [new Set(), [], await freePort()];
    let watchSet;
    const controller = (context) => {
      watchSet = context.watchSet;
      watchSet.narrow(ConfigMaps, "mine");
      watchSet.subscribeAll(ConfigMaps, ({ type, object }) =>
        events.push(`${type} ${object.metadata.namespace}`),
      );
      return { for: ConfigMaps, reconcile: async (object, key) => void (object && reconciled.add(key)) };
    };
    operate(controller, { config, namespaces: [namespace, second], healthPort });
    for (const each of [foreign, namespace, second]) {
      await admin.create(ConfigMaps, { metadata: { namespace: each, name: "other" } });
      await admin.create(ConfigMaps, { metadata: { namespace: each, name: "a", labels: { mine: "" } } });
    }
    await until(() => expect(reconciled).toEqual(new Set([`${namespace}/a`, `${second}/a`])));
    await admin.delete(ConfigMaps, { namespace: second, name: "a" });
    await until(() => expect(events.slice(2)).toEqual([`DELETED ${second}`]));

    expect(watchSet.watch(ConfigMaps).cache.size).toBe(1);
    expect(watchSet.watch(ConfigMaps, { namespace }).cache.size).toBe(1);
    expect(watchSet.size).toBe(2);
    expect(() => watchSet.narrow(ConfigMaps, "theirs")).toThrow("before anything watches it");
    expect(await (await fetch(`http://127.0.0.1:${healthPort}/metrics`)).text()).toMatch(
      /^operator_watch_connections 1$/m,
    );
    expect(warnings).toEqual([]);
  });

  test("holds an object with its finalizer until the clean-up has worked", async () => {
    const steps = [];
    operate(() => ({
      for: Secrets,
      reconcile: async (secret) => void (secret && steps.push(`reconcile ${secret.metadata.finalizers}`)),
      finalizer: {
        name: "example.com/sweep",
        async cleanUp() {
          const isFirst = !steps.includes("clean up");
          steps.push("clean up");
          if (isFirst) throw new Error("not yet");
        },
      },
    }));
    const { metadata } = await admin.create(Secrets, { metadata: { namespace, name: "s" } });
    await until(() => steps.length > 0);
    await admin.delete(Secrets, metadata);
    await until(async () => !(await admin.find(Secrets, metadata)));
    expect(steps[0]).toBe("reconcile example.com/sweep");
    expect(steps.slice(-2)).toEqual(["clean up", "clean up"]);
  });

  test("tells of a terminal error in an Event, and does not log it as a retry", async () => {
    const reconcile = () => Promise.reject(new TerminalError("Hopeless", "the spec is wrong"));
    operate(() => ({ for: Secrets, reconcile }));
    await admin.create(Secrets, { metadata: { namespace, name: "s" } });
    await until(async () =>
      expect((await admin.list(Events, { namespace })).items).toMatchObject([
        { type: "Warning", reason: "Hopeless" },
      ]),
    );
    expect(warnings).toEqual([]);
  });

  test("ends with the failure of a controller, and gives up its lease", async () => {
    const controllers = [() => Promise.reject(new Error("broken"))];
    const { signal } = new AbortController();
    await expect(
      runOperator({
        name: "op",
        config: cluster.config,
        leaseNamespace: namespace,
        controllers,
        logger,
        signal,
      }),
    ).rejects.toThrow("broken");
    expect((await admin.get(Leases, { namespace, name: "op" })).spec.holderIdentity).toBe("");
  });
});

describe("a Subject", () => {
  const subjectOf = (resource, object) => new Subject(resource, object, { client: admin });
  const secret = (name) => admin.create(Secrets, { metadata: { namespace, name } });

  test("applies and drops its own dependents, and leaves others' alone", async () => {
    const [owner, rival] = [subjectOf(Secrets, await secret("a")), subjectOf(Secrets, await secret("b"))];
    const first = await owner.own(ConfigMaps, { data: { kept: "1", dropped: "2" } });
    expect(first.metadata).toMatchObject({ name: "a", ownerReferences: [{ name: "a", controller: true }] });
    expect(await owner.own(ConfigMaps, { data: { kept: "1", dropped: "2" } })).toEqual(first);
    expect((await owner.own(ConfigMaps, { data: { kept: "3" } })).data).toEqual({ kept: "3" });

    await expect(rival.own(ConfigMaps, { metadata: { name: "a" } })).rejects.toThrow(
      "does not belong to this Secret",
    );
    expect(await rival.drop(ConfigMaps, { name: "a" })).toBe(true);
    expect((await admin.get(ConfigMaps, first.metadata)).metadata.deletionTimestamp).toBeUndefined();
    expect(await owner.drop(ConfigMaps)).toBe(false);
    await until(() => owner.drop(ConfigMaps));
    expect(await admin.find(ConfigMaps, first.metadata)).toBeUndefined();
  });

  test("writes its status only when that changes", async () => {
    const service = await admin.create(Services, {
      metadata: { namespace, name: "s" },
      spec: { ports: [{ port: 1 }] },
    });
    const subject = subjectOf(Services, service);
    await subject.report(
      {},
      { Ready: { status: false, reason: "Starting" }, Odd: { status: "Unknown", reason: "New" } },
    );
    await subject.report({}, { Ready: { status: true, reason: "Up", message: "all well" } });
    const written = subject.object;
    expect(written.status.conditions).toMatchObject([
      { type: "Ready", status: "True", reason: "Up", message: "all well" },
      { type: "Odd", status: "Unknown" },
    ]);
    await subject.report({}, { Ready: { status: true, reason: "Up", message: "all well" } });
    expect(subject.object).toBe(written);
  });
});

describe("leader election", () => {
  function stand(identity, terms, options = {}) {
    const { config = cluster.config, ...election } = options;
    const lead = async (signal) => {
      terms.push(`${identity} leads`);
      await aborted(signal);
      terms.push(`${identity} stops`);
    };
    const onStandBy = (leader) => terms.push(`${identity} waits for ${leader}`);
    const lease = { namespace, name: "crown" };
    return background((signal) =>
      whileLeader(
        config,
        { lease, identity, onStandBy, logger, signal, leaseMs: 600_000, ...election },
        lead,
      ),
    );
  }

  test("of many at once one leads, and when it stops the next need not wait", async () => {
    const terms = [];
    const stopOf = Object.fromEntries(["a", "b", "c"].map((name) => [name, stand(name, terms)]));
    await until(() => terms.length === 3);
    const leaders = () => terms.filter((term) => term.endsWith("leads")).map(([name]) => name);
    expect(leaders()).toHaveLength(1);
    await stopOf[leaders()[0]]();
    await until(() => leaders().length === 2);
    const { spec } = await admin.get(Leases, { namespace, name: "crown" });
    expect(spec).toMatchObject({ holderIdentity: leaders()[1], leaseTransitions: 1 });
  });

  test("a leader that is cut off stops before the next begins, and then stands by", async () => {
    const [terms, cable] = [[], await cableTo(cluster.port)];
    stand("a", terms, { config: { ...cluster.config, server: cable.url }, leaseMs: 3000 });
    await until(() => terms.includes("a leads"));
    stand("b", terms);
    await until(() => terms.includes("b waits for a"));
    cable.pull();
    await until(() => terms.includes("b leads"));
    cable.plug();
    await until(() => expect(terms.slice(-3)).toEqual(["a stops", "b leads", "a waits for b"]));
    stops.push(cable.close);
  });

  test("a leader stops when it finds another's name on its lease", async () => {
    const terms = [];
    stand("a", terms, { leaseMs: 3000 });
    await until(() => terms.includes("a leads"));
    const spec = { holderIdentity: "usurper", leaseDurationSeconds: 600 };
    await admin.patch(Leases, { namespace, name: "crown" }, { spec });
    await until(() => expect(terms.slice(-2)).toEqual(["a stops", "a waits for usurper"]));
  });

  test.each([
    ["has died", () => spawnSync("true").pid, /leads/],
    ["lives", () => process.pid, /waits/],
  ])("the lease of a process on this host that %s", async (_name, pid, outcome) => {
    const holderIdentity = newIdentity().replace(`_${process.pid}_`, `_${pid()}_`);
    const spec = { holderIdentity, leaseDurationSeconds: 600 };
    await admin.create(Leases, { metadata: { namespace, name: "crown" }, spec });
    const terms = [];
    stand("a", terms);
    await until(() => expect(terms[0]).toMatch(process.platform === "linux" ? outcome : /waits/));
  });
});
