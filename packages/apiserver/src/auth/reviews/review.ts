import type { Resource } from "@reddwarf/core";
import { readObject } from "../../rest/decode";
import { writeOptions } from "../../rest/options";
import type { ApiRequest, Endpoint, Handler } from "../../rest/request";

/** A kind that is a question: it is sent back with the answer as its status, and never stored. */
export function reviewEndpoint<T extends { status: object }>(
  resource: Resource<T>,
  answer: (review: T, request: ApiRequest) => T["status"] | Promise<T["status"]>,
): Endpoint {
  const create: Handler = async (request) => {
    const review = await readObject(request, resource, writeOptions(request, "CreateOptions"));
    return { type: "json", code: 201, value: { ...review, status: await answer(review, request) } };
  };
  return { resource, handlers: { create } };
}
