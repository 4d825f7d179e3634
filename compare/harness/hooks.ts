// What the cases of webhooks and of policies share.
import { rule } from "../../packages/apiserver/test/hooks/webhook-server";
import { create, eventually, given, type Step } from "./steps";

/** Keeps a webhook or a policy to the objects of its own case. */
export const OWN = { name: "own", expression: "has(request.name) && request.name == '$name'" };

/** Kubernetes takes a moment to act on new configuration. What refuses this object shows that it does. */
export const PROBED = [rule("podtemplates")];
const PROBE = { kind: "PodTemplate", template: { spec: { containers: [{ name: "a", image: "a" }] } } };

export const inForce =
  (code: number, ...configuration: object[]): Step =>
  async (session) => {
    await given(...configuration)(session);
    await eventually(code, create(PROBE, "?dryRun=All"))(session);
    session.notes.pop();
  };

/** Compares the message and the warnings too. */
export const verbatim =
  (step: Step): Step =>
  async (session) => {
    await step(session);
    const { body, headers } = session.last;
    Object.assign(session.notes.at(-1), { message: body.message, warning: headers.warning });
  };

export const CRD = {
  kind: "CustomResourceDefinition",
  metadata: { name: "nuts.$name.example.com" },
  spec: {
    group: "$name.example.com",
    scope: "Namespaced",
    names: { kind: "Nut", plural: "nuts" },
    versions: ["v1", "v2"].map((name) => ({
      name,
      served: true,
      storage: name === "v1",
      schema: {
        openAPIV3Schema: {
          type: "object",
          properties: { size: { type: "integer" }, shell: { type: "string", default: "hard" } },
        },
      },
    })),
  },
};
export const nuts = (version: string) => `/apis/$name.example.com/${version}/namespaces/$ns/nuts`;
export const nut = (version: string, more = {}) => ({
  apiVersion: `$name.example.com/${version}`,
  kind: "Nut",
  metadata: { name: "$name" },
  ...more,
});
