import type { IncomingMessage } from "node:http";
import https from "node:https";
import { pipeline } from "node:stream/promises";
import { apiVersionOf, StatusError } from "@reddwarf/core";
import type { Pass } from "../auth/gate";
import type { Exchange } from "../http/exchange";
import { splice } from "../http/splice";
import { badRequest } from "../rest/errors";
import { describeFailure, keptConnections, textOf } from "../webhooks/caller";
import { answerHeaders, requestHeaders } from "./headers";
import type { Remote } from "./remote";

/** Until an answer's headers. Its body may go on for ever. */
const ANSWER_MS_MAX = 60_000;
const RIGHTS_CHECK_MS = 1000;
const COMPLAINT_BYTES_MAX = 64 * 1024;
/** The other server might resolve these, and so serve another path than the one that was authorized. */
const DOT_SEGMENT = /(\/|%2f)(\.|%2e){1,2}(\/|%2f|$)/i;

/** Passes a request on to an aggregated server in the caller's name, and its answer back. */
export async function forward(
  exchange: Exchange,
  remote: Remote,
  pass: Pass,
  stopping: AbortSignal,
  onAnswer: (code: number) => void,
): Promise<void> {
  const { request, response, path, upgradeHead } = exchange;
  if (DOT_SEGMENT.test(path)) throw badRequest("a path may have no segment . or ..");
  if (remote.condition?.status === "False") throw unavailable(remote, remote.condition.message ?? "");

  const ended = new AbortController();
  const end = () => ended.abort();
  const rightsCheck = setInterval(() => pass.holds() || end(), RIGHTS_CHECK_MS).unref();
  stopping.addEventListener("abort", end);
  response.once("close", end);
  const send = async (more: Record<string, string>) => {
    try {
      const options = await remote.requestOptions(pass.user);
      const headers = { ...requestHeaders(request.headers), ...more, ...options.headers };
      return await call(
        { ...options, method: request.method, path: request.url, headers, signal: ended.signal },
        exchange,
      );
    } catch (error) {
      throw error instanceof StatusError ? error : unavailable(remote, describeFailure(error));
    }
  };
  try {
    if (upgradeHead)
      await splice(exchange, { type: "upgrade", open: async (offer) => upgraded(await send(offer)) });
    // Without this, a body of unknown length would go unframed with methods that seldom have one.
    else
      await relay(
        await send(request.headers["transfer-encoding"] ? { "transfer-encoding": "chunked" } : {}),
        exchange,
        onAnswer,
      );
  } finally {
    clearInterval(rightsCheck);
    stopping.removeEventListener("abort", end);
    response.off("close", end);
  }
}

function unavailable(remote: Remote, why: string): StatusError {
  return new StatusError(
    503,
    "ServiceUnavailable",
    `the server of ${apiVersionOf(remote)} is unavailable: ${why}`,
  );
}

function call(options: https.RequestOptions, { request, upgradeHead }: Exchange): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const outgoing = https.request({ ...options, agent: upgradeHead ? false : keptConnections }, resolve);
    const timer = setTimeout(() => outgoing.destroy(new Error("no answer")), ANSWER_MS_MAX).unref();
    outgoing.on("response", () => clearTimeout(timer)).on("error", reject);
    outgoing.on("close", () => {
      clearTimeout(timer);
      reject(new Error("it closed the connection"));
    });
    if (!upgradeHead) return void request.pipe(outgoing);
    outgoing.on("upgrade", (answer, socket, head) => {
      socket.on("error", () => socket.destroy()).unshift(head);
      resolve(answer);
    });
    // What follows the client's headers belongs to the new protocol.
    outgoing.removeHeader("content-length");
    outgoing.end();
  });
}

/** A connection that has not switched is never handed to the client, who could send any identity on it. */
async function upgraded(answer: IncomingMessage): Promise<IncomingMessage> {
  const { statusCode = 502 } = answer;
  if (statusCode === 101 && answer.headers.upgrade) return answer;
  const complaint = await textOf(answer, COMPLAINT_BYTES_MAX).catch(describeFailure);
  answer.destroy();
  throw new StatusError(
    statusCode >= 400 ? statusCode : 502,
    "",
    `the upgrade was refused: ${complaint.trim()}`,
  );
}

async function relay(
  answer: IncomingMessage,
  { response }: Exchange,
  onAnswer: (code: number) => void,
): Promise<void> {
  const { statusCode = 502, headers } = answer;
  if (statusCode < 200 || (headers.location && statusCode >= 300 && statusCode < 400)) {
    answer.destroy();
    // A client would follow a redirect with its credentials.
    throw new StatusError(502, "", `the aggregated server answered ${statusCode}, which is not passed on`);
  }
  response.writeHead(statusCode, answerHeaders(headers)).flushHeaders();
  onAnswer(statusCode);
  // Either side may hang up, which ends both.
  await pipeline(answer, response).catch(() => undefined);
}
