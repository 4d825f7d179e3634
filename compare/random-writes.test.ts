// Seeded sequences of applies, patches and updates. After each write, both servers must agree.
// REDDWARF_SEED chooses the first sequence and REDDWARF_SEQUENCES their number for each kind.
import { type ClientConfig, loadKubeconfig } from "@reddwarf/client";
import { isJsonObject } from "@reddwarf/core";
import { type Answer, rawRequest, TestCluster, until } from "@reddwarf/testing";
import fc from "fast-check";
import { type Subject, SUBJECTS, type Write, writesTo } from "./write-sequences";

const { REDDWARF_PEER_KUBECONFIG, REDDWARF_SEED = "1", REDDWARF_SEQUENCES = "25" } = process.env;
const SEEDS = Array.from({ length: Number(REDDWARF_SEQUENCES) }, (_, index) => Number(REDDWARF_SEED) + index);
const WRITES_PER_SEQUENCE = 20;

const MEDIA_TYPES = {
  apply: "application/apply-patch+yaml",
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  json: "application/json-patch+json",
  put: "application/json",
};

/** One object on one server. */
class Target {
  private version: string | undefined;

  constructor(
    private readonly server: ClientConfig,
    private readonly subject: Subject,
    private readonly namespace: string,
    private readonly name: string,
  ) {}

  async write(write: Write) {
    const { code, body } = await this.send(write);
    const object = (await rawRequest(this.server, "GET", this.path)).body;
    // The real controller writes a Deployment's status whenever it likes.
    const isNewVersion =
      this.subject.kind === "Deployment" || object.metadata.resourceVersion !== this.version;
    this.version = object.metadata.resourceVersion;
    const conflicts =
      code === 409 ? body.details.causes?.map((cause) => `${cause.field}: ${cause.message}`).sort() : [];
    // Kubernetes answers some faulty patches with 500, and we with 400.
    return { code: code === 500 ? 400 : code, conflicts, isNewVersion, object: comparable(object) };
  }

  async remove() {
    await this.send({ type: "merge", manager: "janitor", body: { metadata: { finalizers: null } } });
    await rawRequest(this.server, "DELETE", this.path);
  }

  private get path() {
    const { apiVersion, plural } = this.subject;
    return `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}/namespaces/${this.namespace}/${plural}/${this.name}`;
  }

  private async send({ type, manager, subresource, force, body }: Write): Promise<Answer> {
    const path = subresource ? `${this.path}/${subresource}` : this.path;
    if (type === "apply") {
      const { apiVersion, kind } =
        subresource === "scale" ? { apiVersion: "autoscaling/v1", kind: "Scale" } : this.subject;
      body = overlay(body, { apiVersion, kind, metadata: { name: this.name } });
    } else if (type === "put") {
      const current = (await rawRequest(this.server, "GET", path)).body;
      body = overlay(overlay(current, body), {
        metadata: { resourceVersion: undefined, managedFields: undefined },
      });
    }
    const url = `${path}?fieldManager=${manager}${force ? "&force=true" : ""}`;
    return rawRequest(this.server, type === "put" ? "PUT" : "PATCH", url, {
      body,
      headers: { "content-type": MEDIA_TYPES[type] },
    });
  }
}

function overlay(under, over) {
  if (!isJsonObject(under) || !isJsonObject(over)) return over;
  return {
    ...under,
    ...Object.fromEntries(Object.entries(over).map(([key, value]) => [key, overlay(under[key], value)])),
  };
}

/** Less what differs by nature: ids, times, addresses, and the work of the real cluster's controllers. */
function comparable(object) {
  const { managedFields = [] } = object.metadata;
  // Kubernetes forgets the time of an apply to a Scale.
  const owners = managedFields
    .filter(({ manager }) => manager !== "kube-controller-manager")
    .map(({ manager, operation, subresource = "", time, ...entry }) => [
      `${manager} ${operation} ${subresource}`,
      { ...entry, hasTime: subresource === "scale" || Boolean(time) },
    ]);
  if (object.kind === "Deployment") for (const [, { fieldsV1 }] of owners) delete fieldsV1["f:status"];
  const ranks = managedFields.map(({ operation, time = "", manager }) => `${operation} ${time} ${manager}`);
  expect(ranks).toEqual(ranks.toSorted());
  return overlay(object, {
    metadata: {
      uid: "",
      resourceVersion: "",
      creationTimestamp: "",
      managedFields: Object.fromEntries(owners),
    },
    ...(object.kind === "Service" && { spec: { clusterIP: "", clusterIPs: [] } }),
    ...(object.kind === "Deployment" && { status: null }),
  });
}

function expectSame(ours: object, theirs: object, context: string) {
  try {
    expect(ours).toEqual(theirs);
  } catch (error) {
    throw new Error(`the servers disagree after ${context}`, { cause: error });
  }
}

(REDDWARF_PEER_KUBECONFIG ? describe : describe.skip)(
  "random writes (needs REDDWARF_PEER_KUBECONFIG)",
  () => {
    const namespace = `random-writes-${Date.now()}`;
    let cluster: TestCluster;
    let servers: ClientConfig[];

    beforeAll(async () => {
      cluster = await TestCluster.start();
      servers = [cluster.config, await loadKubeconfig(REDDWARF_PEER_KUBECONFIG)];
      for (const server of servers) {
        await rawRequest(server, "POST", "/api/v1/namespaces", { body: { metadata: { name: namespace } } });
        const accounts = `/api/v1/namespaces/${namespace}/serviceaccounts`;
        await rawRequest(server, "POST", accounts, { body: { metadata: { name: "default" } } });
        await until(async () => (await rawRequest(server, "GET", `${accounts}/default`)).code === 200);
      }
    });

    afterAll(async () => {
      await rawRequest(servers[1], "DELETE", `/api/v1/namespaces/${namespace}`);
      await cluster.stop();
    });

    describe.each(SUBJECTS)("$kind", (subject) => {
      test.each(SEEDS)("seed %d", async (seed) => {
        const targets = servers.map((server) => new Target(server, subject, namespace, `seed-${seed}`));
        const writes = fc.sample(writesTo(subject), { seed, numRuns: WRITES_PER_SEQUENCE, unbiased: true });
        const first: Write = { type: "apply", manager: "founder", body: subject.base };
        let replicas: number | undefined;
        try {
          for (const [index, write] of [first, ...writes].entries()) {
            // A write to a Scale that keeps the count makes Kubernetes split an entry in two, and then lose one half.
            if (write.subresource === "scale" && write.body.spec.replicas === replicas) continue;
            const [ours, theirs] = await Promise.all(targets.map((target) => target.write(write)));
            expectSame(ours, theirs, `write ${index}: ${JSON.stringify(write)}`);
            replicas = ours.object.spec?.replicas;
          }
        } finally {
          await Promise.all(targets.map((target) => target.remove()));
        }
      });
    });
  },
);
