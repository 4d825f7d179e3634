// Every server here is the test's own, on the loopback.
import { createSocket } from "node:dgram";
import { Resolver } from "node:dns/promises";
import { once } from "node:events";
import { connect } from "node:net";
import { freePort, until } from "@reddwarf/testing";
import packet from "dns-packet";
import fc from "fast-check";
import { framed, messagesIn } from "../../src/dns/frames";
import { responder } from "../../src/dns/responder";
import { serveDns } from "../../src/dns/server";
import { quiet } from "../test-node";
import { ZONE } from "./zone";

const address = "127.0.0.1";
const [WEB, MANY, OUTER] = ["web", "many", "outer"].map((name) => `${name}.ns.svc.cluster.local`);
const LONG_MS = 60_000;
let stopping;

beforeEach(() => (stopping = new AbortController()));
afterEach(() => stopping.abort());

async function serve(respond, more = {}) {
  for (;;) {
    const options = { address, port: await freePort(), admits: () => true, respond, logger: quiet };
    try {
      await serveDns({ ...options, signal: stopping.signal, ...more });
      return { address, port: options.port };
    } catch (error) {
      if (!/in use|EADDRINUSE/.test(error.message)) throw error;
    }
  }
}

async function udpSocket(onMessage = () => {}) {
  const socket = createSocket({ type: "udp4", signal: stopping.signal }, onMessage);
  await once(socket.bind(0, address), "listening");
  return Object.assign(socket, { server: { address, port: socket.address().port } });
}

const query = (name, { type = "A", edns, ...more } = {}) =>
  packet.encode({
    id: 7,
    questions: [{ name, type }],
    additionals: edns ? [{ name: ".", type: "OPT", ...edns }] : [],
    ...more,
  });

function replyTo(bytes, data, more = {}) {
  const { id, questions } = packet.decode(bytes);
  return packet.encode({
    type: "response",
    id,
    questions,
    answers: [{ name: questions[0].name, type: "A", data }],
    ...more,
  });
}

const answering = (data, more) => serve((bytes) => Promise.resolve(replyTo(bytes, data, more)));
const ours = (upstreams = [], patienceMs = LONG_MS) => responder(ZONE, () => upstreams, patienceMs);
const ask = async (respond, bytes, transport = "udp", client = "pod") =>
  packet.decode(await respond(bytes, transport, client));
const dataOf = ({ answers }) => answers.map(({ data }) => data);

test("Node's resolver reads every kind of answer, over TCP where it must", async () => {
  const resolver = new Resolver();
  resolver.setServers([`${address}:${(await serve(ours([await answering("192.0.2.80")]))).port}`]);
  expect(await resolver.resolve4(WEB, { ttl: true })).toEqual([{ address: "10.96.0.7", ttl: 5 }]);
  expect(await resolver.resolveSrv(`_http._tcp.${WEB}`)).toMatchObject([{ name: WEB, port: 80 }]);
  expect(await resolver.resolvePtr("7.0.96.10.in-addr.arpa")).toEqual([WEB]);
  expect(await resolver.resolveSoa("cluster.local")).toMatchObject({ minttl: 5 });
  expect(new Set(await resolver.resolve4(MANY)).size).toBe(300);
  expect(await resolver.resolve4("elsewhere.test")).toEqual(["192.0.2.80"]);
  expect(await resolver.resolve4(OUTER)).toEqual(["192.0.2.80"]);
  await expect(resolver.resolve6(WEB)).rejects.toMatchObject({ code: "ENODATA" });
  await expect(resolver.resolve4(`x${WEB}`)).rejects.toMatchObject({ code: "ENOTFOUND" });
});

test.each([
  [undefined, 512],
  [{ udpPayloadSize: 100 }, 512],
  [{ udpPayloadSize: 900 }, 900],
  [{ udpPayloadSize: 4096 }, 1232],
])("with EDNS %j, a datagram is filled up to %d bytes and marked as cut", async (edns, limit) => {
  const bytes = await ours()(query(MANY, { edns }), "udp");
  expect(bytes.length).toBeLessThanOrEqual(limit);
  expect(bytes.length).toBeGreaterThan(limit - 16);
  expect(packet.decode(bytes)).toMatchObject({ flag_tc: true, additionals: edns ? [{ type: "OPT" }] : [] });
});

test("a reply keeps the question's case, and the addresses take turns", async () => {
  const name = "DB.ns.SVC.cluster.local";
  const replies = await Promise.all([0, 1].map((id) => ask(ours(), query(name, { id }))));
  expect(replies[1]).toMatchObject({ id: 1, flag_aa: true, flag_tc: false, questions: [{ name }] });
  expect(replies.map((reply) => dataOf(reply)[0])).toEqual(["10.88.0.2", "10.88.0.3"]);
});

test.each([
  ["an update", query(WEB, { flags: 5 << 11 }), { rcode: "NOTIMP" }],
  ["a zone transfer", query("cluster.local", { type: "AXFR" }), { rcode: "REFUSED" }],
  ["a later EDNS", query(WEB, { edns: { ednsVersion: 1 } }), { additionals: [{ extendedRcode: 1 }] }],
  ["an outside name, without servers", query("a.test"), { rcode: "SERVFAIL" }],
])("%s is declined", async (_, bytes, expected) => {
  expect(await ask(ours(), bytes)).toMatchObject({ answers: [], ...expected });
});

describe("a malformed packet", () => {
  const good = query(WEB, { edns: {} });
  const withName = (...name) =>
    Buffer.concat([query(".").subarray(0, 12), Buffer.from([...name, 0, 1, 0, 1])]);
  const MALFORMED = [
    ...Array.from({ length: good.length }, (_, length) => good.subarray(0, length)),
    Buffer.concat([good, Buffer.from([0])]),
    replyTo(good, "192.0.2.1"),
    query(WEB, { questions: [] }),
    withName(0xc0, 12),
    withName(3, ...Buffer.from("a.b"), 0),
  ];

  test("is dropped, and the next query is answered", async () => {
    const { port } = await serve(ours());
    const client = await udpSocket();
    for (const bytes of [...MALFORMED, query(WEB, { id: 99 })]) client.send(bytes, port, address);
    expect(packet.decode((await once(client, "message"))[0]).id).toBe(99);
  });

  test("never throws, and never gets a malformed reply", async () => {
    const seeds = [
      good,
      query(MANY, { type: "SRV" }),
      query(OUTER),
      query("7.0.96.10.in-addr.arpa", { type: "PTR" }),
    ];
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 4 });
    const mutated = fc.tuple(fc.constantFrom(...seeds), edits).map(([seed, changes]) => {
      const bytes = Buffer.from(seed);
      for (const [at, value] of changes) bytes[at % bytes.length] = value;
      return bytes;
    });
    const noise = fc.uint8Array({ maxLength: 80 }).map((bytes) => Buffer.from(bytes));
    const outcomes = new Set();
    const property = fc.asyncProperty(fc.oneof(mutated, noise), async (bytes) => {
      const reply = await ours()(bytes, "udp", "pod");
      outcomes.add(Boolean(reply));
      if (!reply) return;
      expect(packet.decode(reply)).toMatchObject({ type: "response", id: bytes.readUInt16BE(0) });
      expect(packet.decode.bytes).toBe(reply.length);
    });
    await fc.assert(property, { seed: 53, numRuns: 3000 });
    expect(outcomes.size).toBe(2);
  });

  test("ends a connection, after the queries before it are answered", async () => {
    const socket = connect((await serve(ours())).port, address);
    const stream = Buffer.concat([query(WEB, { id: 1 }), query(WEB, { id: 2 }), MALFORMED[5]].map(framed));
    socket.write(stream.subarray(0, 1), () => socket.write(stream.subarray(1)));
    const ids = [];
    for await (const reply of messagesIn(socket)) ids.push(packet.decode(reply).id);
    expect(ids).toEqual([1, 2]);
  });
});

test("a client that is not admitted is not heard", async () => {
  const [respond, admits] = [jest.fn(), jest.fn(() => false)];
  const { port } = await serve(respond, { admits });
  (await udpSocket()).send(query(WEB), port, address);
  await new Promise((resolve) =>
    connect(port, address)
      .on("error", resolve)
      .on("close", resolve)
      .end(framed(query(WEB))),
  );
  await until(() => expect(admits.mock.calls).toEqual([[address], [address]]));
  expect(respond).not.toHaveBeenCalled();
});

describe("forwarding", () => {
  test.each(["udp", "tcp"])(
    "over %s goes past a server that refuses, and then starts with the good one",
    async (transport) => {
      const refuse = jest.fn((bytes) => Promise.resolve(replyTo(bytes, "192.0.2.1", { flags: 5 })));
      const respond = ours([await serve(refuse), await answering("192.0.2.2")]);
      for (const name of ["a.test", "b.test"])
        expect(await ask(respond, query(name), transport)).toMatchObject({
          id: 7,
          answers: [{ data: "192.0.2.2" }],
        });
      expect(refuse).toHaveBeenCalledTimes(1);
    },
  );

  test.each(["udp", "tcp"])("over %s gives up on a silent server", async (transport) => {
    const respond = ours([await serve(() => new Promise(() => {}))], 20);
    expect((await ask(respond, query("a.test"), transport)).rcode).toBe("SERVFAIL");
  });

  test("takes only the reply with the right sender, id and question", async () => {
    const stranger = await udpSocket();
    const upstream = await udpSocket((bytes, { port }) => {
      stranger.send(replyTo(bytes, "192.0.2.66"), port, address, () => {
        const wrongs = [
          { id: bytes.readUInt16BE(0) ^ 1 },
          { questions: [{ name: "b.test", type: "A" }] },
          { questions: [{ name: "a.test", type: "MX" }] },
          { type: "query" },
        ];
        for (const wrong of wrongs) upstream.send(replyTo(bytes, "192.0.2.66", wrong), port, address);
        upstream.send(replyTo(bytes, "192.0.2.1"), port, address);
      });
    });
    expect(dataOf(await ask(ours([upstream.server]), query("a.test")))).toEqual(["192.0.2.1"]);
  });

  test("follows an alias over TCP when the datagram is cut", async () => {
    const upstream = await serve((bytes, transport) =>
      Promise.resolve(
        replyTo(bytes, "192.0.2.1", transport === "udp" && { flags: packet.TRUNCATED_RESPONSE, answers: [] }),
      ),
    );
    expect(dataOf(await ask(ours([upstream]), query(OUTER)))).toEqual(["www.example.test", "192.0.2.1"]);
  });

  test("does not go round a loop twice", async () => {
    const upstreams = [];
    const respond = jest.fn(ours(upstreams, 100));
    upstreams.push(await serve(respond));
    expect((await ask(respond, query("a.test"))).rcode).toBe("SERVFAIL");
    expect(respond.mock.calls.length).toBeLessThanOrEqual(2);
  });

  test("fails a client that has too many queries waiting, and no other", async () => {
    const { promise: opened, resolve: open } = gate();
    const respond = ours([await serve((bytes) => opened.then(() => replyTo(bytes, "192.0.2.1")))]);
    const waiting = Array.from({ length: 256 }, () => ask(respond, query("a.test")));
    expect((await ask(respond, query("a.test"))).rcode).toBe("SERVFAIL");
    waiting.push(ask(respond, query("a.test"), "udp", "another"));
    open();
    expect(new Set((await Promise.all(waiting)).map(({ rcode }) => rcode))).toEqual(new Set(["NOERROR"]));
    expect((await ask(respond, query("a.test"))).rcode).toBe("NOERROR");
  });
});

function gate() {
  let resolve;
  return { promise: new Promise((each) => (resolve = each)), resolve };
}
