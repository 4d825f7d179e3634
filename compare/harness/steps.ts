// The words in which cases are written. A step acts on one server, and notes what is to be compared.
import { apiVersionOf } from "@reddwarf/core";
import { RawWatch, until } from "@reddwarf/testing";
import { changed, kindOf, valueAt } from "../../packages/apiserver/test/kinds/samples";
import { masked } from "./essence";
import { MERGE_PATCH, type Session } from "./session";

export type Step = (session: Session) => Promise<void>;

export const send =
  (method: string, path: string, body?: unknown, headers?: object): Step =>
  async (session) =>
    session.note(await session.send(method, path, body, headers));

export const get = (path: string, accept?: string) => send("GET", path, undefined, accept ? { accept } : {});
export const post = (path: string, body?: unknown, type?: string) =>
  send("POST", path, body, type ? { "content-type": type } : {});
export const put = (path: string, body: unknown) => send("PUT", path, body);
export const remove = (path: string, options?: unknown) => send("DELETE", path, options);

export const merge = (path: string, body: unknown) => send("PATCH", path, body, MERGE_PATCH);
export const strategic = (path: string, body: unknown) =>
  send("PATCH", path, body, { "content-type": "application/strategic-merge-patch+json" });
export const jsonPatch = (path: string, body: unknown) =>
  send("PATCH", path, body, { "content-type": "application/json-patch+json" });
export const applyAt = (path: string, body: unknown) =>
  send("PATCH", path, body, { "content-type": "application/apply-patch+yaml" });

export function collectionOf(object): string {
  const { resource } = kindOf(object);
  const namespace = resource.namespaced ? `/namespaces/${object.metadata?.namespace ?? "$ns"}` : "";
  return `/${resource.group ? "apis" : "api"}/${apiVersionOf(resource)}${namespace}/${resource.plural}`;
}

export const pathOf = (object) => `${collectionOf(object)}/${object.metadata?.name ?? "$name"}`;

/** With its apiVersion, and with the case's name unless it has one. */
export const whole = (object) => ({
  apiVersion: apiVersionOf(kindOf(object).resource),
  ...object,
  metadata: { name: "$name", ...object.metadata },
});

export const create = (object, query = "") => post(collectionOf(object) + query, whole(object));
export const apply = (manager: string, object, query = "") =>
  applyAt(`${pathOf(object)}?fieldManager=${manager}${query}`, whole(object));

/** Reads, changes and puts back, again if a controller came between. */
export const edit =
  (path: string, changes: object): Step =>
  async (session) => {
    for (let attempt = 1; ; attempt++) {
      const { body } = await session.send("GET", path.split("?")[0]);
      const answer = await session.send("PUT", path, changed(body, changes));
      if (answer.code !== 409 || attempt === 5) return session.note(answer);
    }
  };

/** Sets the scene with steps that must succeed, and objects to create. None of it is compared. */
export const given =
  (...scene: (Step | object)[]): Step =>
  async (session) => {
    const noted = session.notes.length;
    for (const part of scene) {
      await (typeof part === "function" ? part : create(part))(session);
      if (session.last.code >= 300)
        throw new Error(`${session.server.server} refused the scene: ${session.last.bytes}`);
    }
    session.notes.length = noted;
  };

export const withHeaders =
  (headers: object, step: Step): Step =>
  async (session) => {
    const usual = session.headers;
    session.headers = { ...usual, ...headers };
    await step(session).finally(() => (session.headers = usual));
  };

/** Compares only a part of a successful answer: the values at some paths, or what a function makes of it. */
export const only =
  (part: string[] | ((body) => unknown), step: Step): Step =>
  async (session) => {
    await step(session);
    const note = session.notes.at(-1);
    if (note.code >= 300) return;
    note.body = Array.isArray(part)
      ? Object.fromEntries(part.map((path) => [path, valueAt(note.body, path)]))
      : part(note.body);
  };

/** Repeats a step until its answer has this code, or its body passes this check. */
export const eventually =
  (wanted: number | ((body) => boolean), step: Step): Step =>
  async (session) => {
    const noted = session.notes.length;
    await until(async () => {
      session.notes.length = noted;
      await step(session);
      const { code, body } = session.last;
      return typeof wanted === "number" ? code === wanted : Boolean(wanted(body));
    });
  };

/** Compares a watch's first events. */
export const watch =
  (path: string, count: number): Step =>
  async (session) => {
    const stream = await RawWatch.open(session.server, "lines", session.fill(path));
    await until(() => stream.events.length >= count || stream.hasEnded).finally(() => stream.close());
    session.notes.push({ code: 200, body: masked(stream.events.slice(0, count)) });
  };
