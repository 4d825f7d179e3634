import http from "node:http";
import http2 from "node:http2";
import { buffer } from "node:stream/consumers";
import { listen } from "@reddwarf/daemon";
import { freePort } from "@reddwarf/testing";
import { perform } from "../src/probes/actions";
import { verdicts } from "../src/probes/prober";

const web = http.createServer(({ url, headers }, response) => {
  if (url === "/slow") return;
  const location = { "/moved": "/broken", "/loop": "/loop", "/away": "http://127.0.0.1:1/" }[url];
  const isFine = url === "/fine?a=b" || headers["x-key"] === "1, 2";
  response.writeHead(location ? 302 : isFine ? 204 : 500, location && { location }).end();
});

const grpc = http2.createServer(async (request, response) => {
  const service = (await buffer(request)).subarray(7).toString();
  const status = { "": 1, down: 2 }[service];
  response.addTrailers({ "grpc-status": status ? "0" : "5" });
  response.end(status ? Buffer.from([0, 0, 0, 0, 2, 8, status]) : Buffer.alloc(0));
});

let target;
beforeAll(async () => {
  const numbers = {
    web: await listen(web, "127.0.0.1", 0),
    grpc: await listen(grpc, "127.0.0.1", 0),
    closed: await freePort(),
  };
  const ports = Object.entries(numbers).map(([name, containerPort]) => ({ name, containerPort }));
  target = { podIp: () => "127.0.0.1", ports };
});
afterAll(() => {
  web.close().closeAllConnections();
  grpc.close();
});

const get = (path, more = {}) => ({ httpGet: { port: "web", path, ...more } });
const httpHeaders = [
  { name: "X-Key", value: "1" },
  { name: "x-key", value: "2" },
];

test.each([
  [get("fine?a=b"), /^fine$/],
  [get("/broken"), /statuscode: 500/],
  [get("/broken", { httpHeaders }), /^fine$/],
  [get("/moved"), /statuscode: 500/],
  [get("/away"), /^fine$/],
  [get("/loop"), /more than 10 redirects/],
  [get("/fine?a=b", { scheme: "HTTPS" }), /SSL|TLS/],
  [{ tcpSocket: { port: "web" } }, /^fine$/],
  [{ tcpSocket: { port: "closed" } }, /ECONNREFUSED/],
  [{ tcpSocket: { port: "other" } }, /no port named other/],
  [{ grpc: { port: "grpc" } }, /^fine$/],
  [{ grpc: { port: "grpc", service: "down" } }, /NOT_SERVING/],
  [{ grpc: { port: "grpc", service: "other" } }, /gRPC status 5/],
  [{ grpc: { port: "web" } }, /Protocol error|gRPC status none/],
])("%j gives %s", async (action, want) => {
  expect((await perform(action, target, new AbortController().signal)) ?? "fine").toMatch(want);
});

test("a probe ends at its time-out", async () => {
  expect(await perform(get("/slow"), target, new AbortController().signal, 50)).toBe(
    "no answer within 0.05 s",
  );
});

test("a verdict changes only when its threshold is reached", async () => {
  const results = [..."+-++--+---++"];
  const ended = new AbortController();
  const seen = [];
  let count = 0;
  const wait = async () => count === results.length && ended.abort();
  const check = async () => results[count++] === "+";
  const probe = { successThreshold: 2, failureThreshold: 3 };
  for await (const verdict of verdicts(probe, { startedAtMs: 0, check, wait, signal: ended.signal }))
    seen.push([count, verdict]);
  expect(seen).toEqual([
    [4, true],
    [10, false],
    [12, true],
  ]);
});
