// kubectl's commands that wait for the controllers, the scheduler and the nodes.
import { describeWith, until } from "@reddwarf/testing";
import { here, useCluster } from "./fixture";

describeWith(["kubectl"], "kubectl", () => {
  const world = useCluster({ nodes: ["one", "two"] });
  let kubectl, namespace;
  beforeEach(async () => ({ kubectl, namespace } = await world.enter()));

  const rolledOut = () => kubectl("rollout status deployment/web");
  const list = async (kinds) => (await kubectl.json(`get ${kinds}`)).items;

  async function deploy() {
    await kubectl("create deployment web --image=web:1 --replicas=2 --port=80");
    await rolledOut();
  }

  test("set, rollout, scale, expose and autoscale", async () => {
    await deploy();
    await kubectl("rollout pause deployment/web");
    await kubectl("set image deployment/web web=web:2");
    await kubectl("set env deployment/web MODE=fast");
    await kubectl("rollout resume deployment/web");
    await rolledOut();
    await kubectl("rollout undo deployment/web");
    await rolledOut();
    expect((await kubectl("rollout history deployment/web")).match(/^\d+/gm)).toEqual(["2", "3"]);

    await expect(kubectl("scale deployment/web --current-replicas=1 --replicas=3")).rejects.toThrow("was 2");
    await kubectl("scale deployment/web --current-replicas=2 --replicas=3");
    await kubectl("wait deployment/web --for=jsonpath={.status.readyReplicas}=3");
    expect(await kubectl("get deployment web -o wide")).toMatch(/3\/3 .* web:1 /);
    expect((await kubectl.json("expose deployment web")).spec).toMatchObject({ selector: { app: "web" } });
    await kubectl("autoscale deployment web --min=3 --max=5 --cpu=50%");
    expect(await kubectl("get hpa web")).toMatch(/Deployment\/web +cpu: <unknown>\/50% +3 +5/);
  });

  test("events and describe tell what happened to a pod, in order", async () => {
    await kubectl("run solo --image=web");
    await kubectl("wait pod/solo --for=condition=Ready");
    for (const line of ["events --for pod/solo", "describe pod solo"]) {
      const reasons = async () => (await kubectl(line)).match(/(?<=Normal +)\w+/g);
      await until(async () => expect(await reasons()).toContain("Scheduled"));
      await until(async () => expect((await reasons()).join()).toMatch(/Created,(Scheduled,)?Started/));
    }
  });

  test("delete --cascade=background removes the dependents afterwards", async () => {
    await deploy();
    await kubectl("delete deployment web --cascade=background");
    await until(async () => expect(await list("replicasets,pods")).toEqual([]));
  });

  test("delete --cascade=foreground returns once they are gone", async () => {
    await deploy();
    await kubectl("delete deployment web --cascade=foreground");
    expect(await list("deployments,replicasets,pods")).toEqual([]);
  });

  test("delete --cascade=orphan keeps them", async () => {
    await deploy();
    await kubectl("delete deployment web --cascade=orphan");
    const left = await list("deployments,replicasets,pods");
    expect(left.map(({ kind, metadata }) => [kind, metadata.ownerReferences?.[0].kind])).toEqual([
      ["ReplicaSet", undefined],
      ["Pod", "ReplicaSet"],
      ["Pod", "ReplicaSet"],
    ]);
  });

  test("delete namespace takes all that is in it", async () => {
    await kubectl(["apply", "-k", here("manifests/shop")]);
    await rolledOut();
    await kubectl(`delete namespace ${namespace}`);
    expect(await list("all,configmaps,secrets,pvc,roles")).toEqual([]);
  });

  test("drain waits for a disruption budget, and taints keep the pods away", async () => {
    await kubectl("cordon two");
    await kubectl("create deployment drained --image=web --replicas=2");
    await kubectl("create pdb drained --selector=app=drained --min-available=2");
    await kubectl("wait pdb/drained --for=jsonpath={.status.currentHealthy}=2");
    const nodes = async () => (await list("pods")).map(({ spec }) => spec.nodeName);

    const drain = "drain one --pod-selector=app=drained";
    const held = kubectl.start(drain);
    await held.printed(/will retry.*disruption budget/).finally(() => held.stop());
    expect(await nodes()).toEqual(["one", "one"]);
    expect(await kubectl("get node one")).toContain("Ready,SchedulingDisabled");

    await kubectl("taint node two busy:NoSchedule");
    await kubectl("uncordon two");
    await kubectl("delete pdb drained");
    expect(await kubectl(drain)).toContain("node/one drained");
    await until(async () => expect(await kubectl("events")).toMatch(/FailedScheduling .*untolerated taint/));
    await kubectl("taint node two busy-");
    await until(async () => expect(await nodes()).toEqual(["two", "two"]));
  });
});
