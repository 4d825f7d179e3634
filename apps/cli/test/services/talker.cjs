// Both ends of the tests' traffic. `serve` answers on 8080, by HTTP and UDP, with its name and its client's address.
const { createSocket } = require("node:dgram");
const { readFileSync } = require("node:fs");
const http = require("node:http");
const https = require("node:https");
const { hostname } = require("node:os");
const { text } = require("node:stream/consumers");

const SLOW_MS = 150;
const TOKEN_DIRECTORY = "/var/run/secrets/kubernetes.io/serviceaccount";

function get(url, options, library = http) {
  return new Promise((resolve, reject) => {
    library.get(url, { agent: false, ...options }, (response) => resolve(text(response))).on("error", reject);
  });
}

function exchange({ hostname: address, port }, { localPort, signal }) {
  const socket = createSocket("udp4").bind(localPort);
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(Object.assign(new Error(), { code: "ABORT_ERR" })));
    socket.on("message", (answer) => resolve(String(answer))).on("error", reject);
    socket.connect(Number(port), address, () => socket.send("?"));
  }).finally(() => new Promise((resolve) => socket.close(resolve)));
}

/** Each over a new connection. A failure is given as its code. */
async function ask({ url, times = 1, localPort, timeoutMs = 10_000 }) {
  const answers = [];
  while (answers.length < times) {
    const options = { localPort, signal: AbortSignal.timeout(timeoutMs) };
    const answer = url.startsWith("udp:") ? exchange(new URL(url), options) : get(url, options);
    answers.push(await answer.catch((error) => error.code));
  }
  return answers;
}

function askTheApi() {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  const headers = { authorization: `Bearer ${readFileSync(`${TOKEN_DIRECTORY}/token`, "utf8")}` };
  const options = { headers, ca: readFileSync(`${TOKEN_DIRECTORY}/ca.crt`) };
  return get(`https://${host}:${port}/api/v1/nodes`, options, https).catch((error) => error.message);
}

function serve() {
  const server = http.createServer(async ({ url, socket }, response) => {
    const question = new URL(url, "http://app").searchParams.get("ask");
    if (question) response.end(JSON.stringify(await ask(JSON.parse(question))));
    else if (url === "/api") response.end(await askTheApi());
    else
      setTimeout(() => response.end(`${hostname()} ${socket.remoteAddress}`), url === "/slow" ? SLOW_MS : 0);
  });
  const datagrams = createSocket("udp4", (_, { address, port }) => {
    datagrams.send(`${hostname()} ${address}`, port, address);
  });
  datagrams.bind(8080, () => server.listen(8080, "0.0.0.0"));
  // It doesn't drain: what it is working on, and whatever still arrives, is lost.
  process.on("SIGTERM", () => process.exit(0));
}

/** Asks until SIGTERM without waiting for answers, and then prints how often each pod answered and each failure came. */
async function load(question) {
  const counts = {};
  let isStopped = false;
  process.on("SIGTERM", () => (isStopped = true));
  console.error("asking");
  const asked = [];
  while (!isStopped) {
    asked.push(ask(question));
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  for (const [answer] of await Promise.all(asked)) {
    const [name] = answer.split(" ");
    counts[name] = (counts[name] ?? 0) + 1;
  }
  return counts;
}

const [mode, question] = process.argv.slice(2);
if (mode === "serve") serve();
else void { ask, load }[mode](JSON.parse(question)).then((result) => console.log(JSON.stringify(result)));
