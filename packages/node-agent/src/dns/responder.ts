import packet, { type Answer } from "dns-packet";
import type { Upstream } from "./flags";
import { Forwarder } from "./forwarder";
import type { Zone } from "./records";
import { RCODES, type Reply, resolve } from "./resolve";
import type { Respond } from "./server";
import { encodeReply, isTruncated, parseQuery, parseReply, type Query, queryFor, relayReply } from "./wire";

const FAILURE: Reply = { rcode: RCODES.SERVFAIL };

export function responder(zone: Zone, upstreams: () => readonly Upstream[], patienceMs?: number): Respond {
  const forwarder = new Forwarder(upstreams, patienceMs);
  return async (bytes, transport, client) => {
    const query = parseQuery(bytes);
    if (!query) return undefined;
    const rcode = refusalOf(query);
    if (rcode !== undefined) return encodeReply(query, { rcode }, transport);

    const resolution = resolve(query.question, zone);
    if (resolution.kind === "forward") {
      const reply = await forwarder.ask(query, transport, client);
      return reply ? relayReply(query, reply, transport) : encodeReply(query, FAILURE, transport);
    }
    if (resolution.kind === "reply") {
      const { reply } = resolution;
      const answers = rotated(reply.answers ?? [], bytes.readUInt16BE(0));
      return encodeReply(query, { ...reply, answers }, transport, packet.AUTHORITATIVE_ANSWER);
    }
    const reply = await follow(queryFor({ ...query.question, name: resolution.target }), forwarder, client);
    return encodeReply(
      query,
      { ...reply, answers: [...resolution.aliases, ...(reply.answers ?? [])] },
      transport,
    );
  };
}

function refusalOf({ isStandard, edns, question }: Query): number | undefined {
  if (!isStandard) return RCODES.NOTIMP;
  if (edns && edns.ednsVersion > 0) return RCODES.BADVERS;
  const isTransfer = ["AXFR", "IXFR"].includes(question.type);
  return question.class !== "IN" || isTransfer ? RCODES.REFUSED : undefined;
}

async function follow(query: Query | undefined, forwarder: Forwarder, client: string): Promise<Reply> {
  if (!query) return FAILURE;
  const first = await forwarder.ask(query, "udp", client);
  const whole = first && isTruncated(first) ? await forwarder.ask(query, "tcp", client) : first;
  return (whole && parseReply(whole)) ?? FAILURE;
}

/** Most clients take the first address. Their queries' ids are random, so each pod gets its turn. */
function rotated(answers: readonly Answer[], id: number): Answer[] {
  const rest = answers.filter(({ type }) => type !== "CNAME");
  const front = rest.splice(id % (rest.length || 1));
  return [...answers.filter(({ type }) => type === "CNAME"), ...front, ...rest];
}
