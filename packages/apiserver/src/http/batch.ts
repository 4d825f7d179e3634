// Many creates in one request. The format is described beside BATCH_TYPE.
import type { IncomingMessage } from "node:http";
import { BATCH_SIZE_MAX, BATCH_TYPE, StatusError } from "@reddwarf/core";
import { decodeBody } from "../codec/decode";
import { badRequest } from "../rest/errors";
import type { Body, Reply } from "../rest/request";
import type { Form } from "./accept";
import { mediaTypeOf, readBody } from "./body";
import { presenterFor } from "./presenter";

export const isBatch = (request: IncomingMessage): boolean => mediaTypeOf(request) === BATCH_TYPE;

export async function readBatch(request: IncomingMessage): Promise<Body[]> {
  const { value, duplicateFields } = await decodeBody(
    await readBody(request),
    "application/json",
    undefined,
    true,
  );
  if (!Array.isArray(value) || value.length > BATCH_SIZE_MAX)
    throw badRequest(`a batch must be a list of at most ${BATCH_SIZE_MAX} objects`);
  if (duplicateFields[0])
    throw badRequest(`the batch has a duplicate field ${JSON.stringify(duplicateFields[0])}`);
  return value.map((item) => ({ value: item, duplicateFields }));
}

export function batchAnswer(outcomes: readonly (Reply | StatusError)[], form: Form): Buffer {
  const items = outcomes.map((outcome) => {
    if (outcome instanceof StatusError) return JSON.stringify(outcome.toStatus());
    if (outcome.type === "object") return presenterFor(outcome.kind, form).object(outcome.object).toString();
    return JSON.stringify(outcome.type === "json" ? outcome.value : null);
  });
  return Buffer.from(`[${items.join()}]`);
}
