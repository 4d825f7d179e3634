import { once } from "node:events";
import { writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { join } from "node:path";
import { json } from "node:stream/consumers";

export const HANG = new Promise(() => {});

/** A server that records each call, and answers it with `extender.answer(verb, body)`: text as it is, else JSON. */
export async function startExtender(answer, tls) {
  const extender = { answer, calls: [] };
  const handle = async (request, response) => {
    if (request.method !== "POST") return response.writeHead(404).end();
    const [verb, body] = [request.url.split("/").at(-1), await json(request)];
    const { url: path, headers, socket } = request;
    extender.calls.push({ verb, body, path, headers, servername: socket.servername });
    const result = await extender.answer(verb, body);
    response.end(typeof result === "string" ? result : JSON.stringify(result));
  };
  const server = tls ? https.createServer(tls, handle) : http.createServer(handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const stop = () => server.close().closeAllConnections();
  return Object.assign(extender, { port, url: `http://127.0.0.1:${port}`, stop });
}

export function writeConfiguration(directory, fields, name = "scheduler.json") {
  const frame = { apiVersion: "kubescheduler.config.k8s.io/v1", kind: "KubeSchedulerConfiguration" };
  writeFileSync(join(directory, name), JSON.stringify({ ...frame, ...fields }));
  return join(directory, name);
}
