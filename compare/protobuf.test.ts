// The real server writes its objects in both formats, and we must read the same from each.
import { rawRequest } from "@reddwarf/testing";
import { decodeBody } from "../packages/apiserver/src/codec/decode";
import { normalize } from "../packages/apiserver/src/schema/normalize";
import { structNamed } from "../packages/apiserver/src/schema/table";
import { objectOf, version, widgetsOf } from "./harness/custom";
import { loadPeer } from "./harness/servers";

const PROTOBUF = "application/vnd.kubernetes.protobuf";

describe("protobuf", () => {
  const container = {
    name: "web",
    image: "web",
    envFrom: [{ configMapRef: { name: "a", optional: false } }],
    resources: { limits: { cpu: "1500m", memory: "1Gi" } },
    readinessProbe: { httpGet: { port: "http" } },
    livenessProbe: { tcpSocket: { port: 80 } },
  };
  const podSpec = {
    containers: [container],
    volumes: [{ name: "a", secret: { secretName: "a" } }],
    securityContext: { runAsUser: 0, supplementalGroups: [1, 2] },
    tolerations: [{ operator: "Exists", effect: "NoExecute", tolerationSeconds: -5 }],
  };
  const template = { metadata: { labels: { a: "" } }, spec: podSpec };
  const schema = objectOf({
    ratio: { type: "number", minimum: 0, maximum: 1.5, default: 0.5, enum: [0.5, 1] },
    list: { type: "array", items: { type: "string" }, maxItems: 0, "x-kubernetes-list-type": "set" },
    map: {
      type: "object",
      additionalProperties: { type: "string" },
      "x-kubernetes-validations": [{ rule: "true" }],
    },
    closed: { type: "object", additionalProperties: false, not: { required: ["a"] } },
  });

  test.each([
    {
      kind: "Deployment",
      path: "apis/apps/v1",
      spec: { replicas: 0, selector: { matchLabels: { a: "" } }, template },
    },
    { kind: "ControllerRevision", path: "apis/apps/v1", revision: 2 ** 40, data: { any: [1] } },
    {
      kind: "Lease",
      path: "apis/coordination.k8s.io/v1",
      spec: { renewTime: "2025-01-02T03:04:05.000678Z" },
    },
    { ...widgetsOf("protobuf.example.com", [version(schema)]), path: "apis/apiextensions.k8s.io/v1" },
    { kind: "Secret", path: "api/v1", data: { a: "/wA=", empty: "" } },
    {
      kind: "LocalSubjectAccessReview",
      path: "apis/authorization.k8s.io/v1",
      spec: { user: "a", extra: { b: ["c", "d"] }, resourceAttributes: { namespace: "default" } },
    },
  ])("$kind", async ({ kind, path, ...content }) => {
    const peer = await loadPeer();
    const url = `/${path}${kind === "CustomResourceDefinition" ? "" : "/namespaces/default"}/${kind.toLowerCase()}s?dryRun=All`;
    const body = { metadata: kind.endsWith("Review") ? {} : { name: "protobuf" }, ...content };
    const struct = structNamed(kind);
    const [fromProtobuf, fromJson] = await Promise.all(
      [PROTOBUF, "application/json"].map(async (accept) => {
        const { code, bytes } = await rawRequest(peer, "POST", url, { body, headers: { accept } });
        expect(code).toBe(201);
        const { object } = normalize(struct, (await decodeBody(bytes, accept, struct, false)).value);
        const text = JSON.stringify({ ...object, metadata: { ...object.metadata, uid: "" } });
        return JSON.parse(text.replace(/:"[\dT:-]{19}Z"/g, ':"a time"'));
      }),
    );
    expect(fromProtobuf).toEqual(fromJson);
  });
});
