// The proxy that serves Services on illumos, with real sockets on the loopback.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { text } from "node:stream/consumers";
import { Ipv4Range } from "@reddwarf/core";
import { listen } from "@reddwarf/daemon";
import { until } from "@reddwarf/testing";
import fc from "fast-check";
import { natRules } from "../src/runtimes/zones/network/nat";
import { ServiceProxy } from "../src/services/proxy/proxy";
import { quiet } from "./test-node";

const [NODE, SERVICE, POD, OUTSIDER] = ["127.77.0.1", "127.77.0.2", "127.77.1.5", "127.77.2.5"];
const SITE = {
  range: Ipv4Range.parse("127.77.1.0/24"),
  nodeAddresses: [NODE, SERVICE],
  addresses: new Set([NODE, SERVICE]),
};
const LIMITS = { connections: 100, attempts: 3, connectMs: 10_000, flows: 100, idleMs: 60_000 };
const PORT = 20_000 + (process.pid % 10_000);
const NOBODY = { address: "127.77.0.3", port: PORT };

// Only Linux has all of 127.0.0.0/8.
(process.platform === "linux" ? describe : describe.skip)("the proxy", () => {
  let stopping, proxy;
  const atEnd = (close) => stopping.signal.addEventListener("abort", close);
  const start = (limits) =>
    (proxy = new ServiceProxy({ logger: quiet, signal: stopping.signal }, { ...LIMITS, ...limits }));
  const serve = (...all) =>
    proxy.serve(
      all.map((each) => ({ protocol: "TCP", address: SERVICE, port: PORT, ...each })),
      SITE,
    );
  beforeEach(() => {
    stopping = new AbortController();
    start();
  });
  afterEach(() => stopping.abort());

  async function tcpBackend(handle, address = "127.0.0.1", port = 0) {
    const server = createServer({ allowHalfOpen: true }, (socket) => handle(socket.on("error", () => {})));
    atEnd(() => server.close());
    return { address, port: await listen(server, address, port) };
  }
  const named = (name) => tcpBackend((socket) => socket.end(name).resume());
  const echoing = () => tcpBackend((socket) => socket.pipe(socket));
  const call = (localAddress = POD, host = SERVICE) =>
    connect({ host, port: PORT, localAddress, allowHalfOpen: true }).on("error", () => {});
  async function ask(from, host) {
    const socket = call(from, host);
    return text(socket)
      .catch((error) => error.code)
      .finally(() => socket.destroy());
  }
  async function askMany(from) {
    const answers = new Set();
    for (let count = 0; count < 40; count++) answers.add(await ask(from));
    return [...answers].sort();
  }
  const echo = async (socket, word) => {
    socket.write(word);
    return String(await once(socket, "data"));
  };

  async function udpSocket(address) {
    const socket = createSocket("udp4");
    atEnd(() => socket.close());
    await once(socket.bind(0, address), "listening");
    return socket;
  }
  /** Answers with its name and the port of the flow. */
  async function udpBackend(name) {
    const socket = await udpSocket("127.0.0.1");
    socket.on("message", (_, from) => socket.send(`${name} ${from.port}`, from.port, from.address));
    return { address: "127.0.0.1", port: socket.address().port };
  }
  async function send(socket, address = SERVICE) {
    socket.send("?", PORT, address);
    const [answer, from] = await once(socket, "message");
    expect(from).toMatchObject({ address, port: PORT });
    return String(answer);
  }

  test("spreads connections, and goes on to the next backend when one refuses", async () => {
    await serve({ backends: [await named("a"), NOBODY, await named("b")] });
    expect(await askMany()).toEqual(["a", "b"]);
    await serve({ backends: [NOBODY] });
    expect(await ask()).toBe("ECONNRESET");
  });

  test("refuses callers while there is no backend but itself", async () => {
    await serve({ backends: [] });
    expect(await ask()).toBe("ECONNREFUSED");
    await serve({ backends: [{ address: SERVICE, port: PORT }] });
    expect(await ask()).toBe("ECONNREFUSED");
  });

  test("passes the end of the input on, and still carries the answer", async () => {
    const backend = await tcpBackend((socket) => {
      let length = 0;
      socket.on("data", (chunk) => (length += chunk.length)).on("end", () => socket.end("x".repeat(length)));
    });
    await serve({ backends: [backend] });
    expect(await text(call().end(Buffer.alloc(5e6)))).toHaveLength(5e6);
  });

  test("passes a break on as a reset", async () => {
    await serve({
      backends: [await tcpBackend((socket) => socket.on("data", () => socket.resetAndDestroy()))],
    });
    const socket = call();
    socket.write("?");
    await expect(text(socket)).rejects.toMatchObject({ code: "ECONNRESET" });
  });

  test("takes no more from a caller than its backend reads", async () => {
    let held;
    await serve({ backends: [await tcpBackend((socket) => (held = socket))] });
    const socket = call();
    const chunk = Buffer.alloc(2 ** 20);
    let sent = 0;
    const drained = () => once(socket, "drain", { signal: AbortSignal.timeout(200) }).catch(() => false);
    while (++sent < 200 && (socket.write(chunk) || (await drained())));
    expect(sent).toBeLessThan(100);
    socket.end();
    await until(() => held);
    expect(await held.reduce((sum, { length }) => sum + length, 0)).toBe(sent * chunk.length);
  });

  test("a connection outlives its endpoint and its listener, but not its address", async () => {
    await serve({ backends: [await echoing()] });
    const socket = call();
    await echo(socket, "before");
    await serve();
    expect([await echo(socket, "after"), await ask()]).toEqual(["after", "ECONNREFUSED"]);
    proxy.hangUp(NODE);
    await echo(socket, "still");
    proxy.hangUp(SERVICE);
    await expect(text(socket)).rejects.toMatchObject({ code: "ECONNRESET" });
  });

  test("resets connections past the limit, until one has ended", async () => {
    start({ connections: 1 });
    await serve({ backends: [await echoing()] });
    const first = call();
    await echo(first, "first");
    expect(await ask()).toBe("ECONNRESET");
    await text(first.end());
    await until(async () => expect(await text(call().end("next"))).toBe("next"));
  });

  test("under affinity a client keeps its backend while that is one", async () => {
    const all = { a: await named("a"), b: await named("b"), c: await named("c") };
    await serve({ backends: Object.values(all), affinitySeconds: 600 });
    const first = await ask();
    await serve({ backends: Object.values(all).reverse(), affinitySeconds: 600 });
    expect(await askMany()).toEqual([first]);
    await serve({ backends: Object.values(all).filter((each) => each !== all[first]), affinitySeconds: 600 });
    expect(await askMany()).toEqual([expect.not.stringMatching(first)]);
  });

  test("source ranges and the Local policy go by the client", async () => {
    const backends = [await named("far")];
    await serve({ backends, localBackends: [await named("near")] });
    expect([await ask(POD), await ask(NODE), await ask(OUTSIDER)]).toEqual(["far", "far", "near"]);
    await serve({ backends, sourceRanges: ["127.77.2.0/24"] });
    expect([await ask(POD), await ask(OUTSIDER)]).toEqual(["ECONNRESET", "far"]);
  });

  test("a frontend that names the address goes first", async () => {
    await serve({ backends: [await named("named")] }, { address: undefined, backends: [await named("any")] });
    expect([await ask(POD, SERVICE), await ask(POD, NODE)]).toEqual(["named", "any"]);
  });

  test("says which port is in use, and serves the rest", async () => {
    await tcpBackend(() => {}, NODE, PORT);
    const problems = await serve({ address: undefined, backends: [await named("a")] });
    expect([...problems]).toEqual([
      [`tcp/node/${PORT}`, `cannot listen on ${NODE}:${PORT}: the port is in use`],
    ]);
    expect(await ask()).toBe("a");
  });

  test("a UDP flow keeps its backend until that goes, and is answered from the address that it asked", async () => {
    const [a, b, client] = [await udpBackend("a"), await udpBackend("b"), await udpSocket(POD)];
    const frontend = { protocol: "UDP", address: undefined };
    await serve({ ...frontend, backends: [a] });
    const first = await send(client);
    expect(await send(client, NODE)).toMatch(/^a /);
    await serve({ ...frontend, backends: [b, a] });
    for (let count = 0; count < 20; count++) expect(await send(client)).toBe(first);
    await serve({ ...frontend, backends: [b] });
    expect(await send(client)).toMatch(/^b /);
  });

  test.each([
    ["is idle", { idleMs: 50 }],
    ["is the stalest of too many", { flows: 1 }],
  ])("a UDP flow that %s gives its socket back", async (_, limits) => {
    start(limits);
    await serve({ protocol: "UDP", backends: [await udpBackend("a")] });
    const port = Number((await send(await udpSocket(POD))).split(" ")[1]);
    await send(await udpSocket(POD));
    await until(async () => {
      const socket = createSocket("udp4");
      await once(socket.bind(port, "127.0.0.1"), "listening").finally(() => socket.close());
      return true;
    });
  });
});

test("NAT rules name each destination once, unless it is spared", () => {
  const address = fc.nat(2 ** 32 - 1);
  const block = fc.tuple(address, fc.integer({ min: 8, max: 32 })).map((each) => new Ipv4Range(...each));
  fc.assert(
    fc.property(fc.array(block, { maxLength: 4 }), address, (spared, other) => {
      const named = natRules(["net0"], SITE.range, spared.map(String))
        .filter((rule) => rule.includes("portmap"))
        .map((rule) => Ipv4Range.parse(rule.split(" ")[5].replace("any", "0.0.0.0/0")));
      const edges = spared.flatMap(({ first, last }) => [first - 1, first, last, last + 1]);
      for (const point of [other, ...edges].filter((each) => each >= 0 && each < 2 ** 32)) {
        const holds = ({ first, last }) => first <= point && point <= last;
        expect(named.filter(holds)).toHaveLength(spared.some(holds) ? 0 : 1);
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});
