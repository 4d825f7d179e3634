// Seeded sequences of applies, patches and updates. After each write, both servers must agree.
// REDDWARF_SEED chooses the first sequence and REDDWARF_SEQUENCES their number for each kind.
import { isJsonObject } from "@reddwarf/core";
import fc from "fast-check";
import { play } from "./harness/cases";
import { expectAgreement, masked } from "./harness/essence";
import { SEED, useServers } from "./harness/servers";
import { applyAt, given, jsonPatch, merge, pathOf, put, type Step, strategic } from "./harness/steps";
import { type Subject, SUBJECTS, type Write, writesTo } from "./write-sequences";

const servers = useServers({ controllers: false });

const SEEDS = Array.from(
  { length: Number(process.env.REDDWARF_SEQUENCES ?? 25) },
  (_, index) => SEED + index,
);
const WRITES_PER_SEQUENCE = 20;
const SCALE = { apiVersion: "autoscaling/v1", kind: "Scale" };

function overlay(under, over) {
  if (!isJsonObject(under) || !isJsonObject(over)) return over;
  const changes = Object.entries(over).map(([key, value]) => [key, overlay(under[key], value)]);
  return { ...under, ...Object.fromEntries(changes) };
}

function stepFor(subject: Subject, { type, manager, subresource, force, body }: Write): Step {
  const path = subresource ? `${pathOf(subject)}/${subresource}` : pathOf(subject);
  const url = `${path}?fieldManager=${manager}${force ? "&force=true" : ""}`;
  if (type === "apply") {
    const { apiVersion, kind } = subresource === "scale" ? SCALE : subject;
    return applyAt(url, overlay(body, { apiVersion, kind, metadata: { name: "$name" } }));
  }
  if (type !== "put") return { merge, strategic, json: jsonPatch }[type](url, body);
  return async (session) => {
    const changed = overlay((await session.send("GET", path)).body, body);
    await put(
      url,
      overlay(changed, { metadata: { resourceVersion: undefined, managedFields: undefined } }),
    )(session);
  };
}

/** Notes how a write was answered, and the object that it left. */
function observed(subject: Subject, write: Write): Step {
  return async (session) => {
    const before = (await session.send("GET", pathOf(subject))).body;
    // A known difference: Kubernetes then splits an entry in two.
    if (write.subresource === "scale" && write.body.spec.replicas === before.spec.replicas) return;
    await stepFor(subject, write)(session);
    const { code, body } = session.last;
    const object = (await session.send("GET", pathOf(subject))).body;
    const { resourceVersion, managedFields = [] } = object.metadata;
    const ranks = managedFields.map(({ operation, time = "", manager }) => `${operation} ${time} ${manager}`);
    expect(ranks).toEqual(ranks.toSorted());

    // The real controller writes a Deployment's status whenever it likes.
    const isBusy = subject.kind === "Deployment";
    if (isBusy) for (const { fieldsV1 } of managedFields) delete fieldsV1["f:status"];
    session.notes.splice(-1, 1, {
      // A known difference: Kubernetes answers some faulty patches with 500.
      code: code === 500 ? 400 : code,
      conflicts:
        code === 409 ? body.details.causes?.map(({ field, message }) => `${field}: ${message}`).sort() : [],
      isNewVersion: isBusy || resourceVersion !== before.metadata.resourceVersion,
      object: masked(isBusy ? { ...object, status: null } : object),
    });
  };
}

describe.each(SUBJECTS)("$kind", (subject) => {
  test.each(SEEDS)("seed %d", async (seed) => {
    const writes = fc.sample(writesTo(subject), { seed, numRuns: WRITES_PER_SEQUENCE, unbiased: true });
    const founded = given(stepFor(subject, { type: "apply", manager: "founder", body: subject.base }));
    const { lines } = await play(servers, [founded, ...writes.map((write) => observed(subject, write))]);
    expectAgreement(lines, `in the writes ${JSON.stringify(writes)}`);
  });
});
