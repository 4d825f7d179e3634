// DNS messages as bytes: which queries are well formed, and how much of a reply fits.
import packet, { type Answer, type OptAnswer, type Question } from "dns-packet";
import { lowerCase, TTL_SECONDS } from "./records";
import type { Reply } from "./resolve";

const HEADER_BYTES = 12;
const PLAIN_UDP_BYTES = 512;
/** Passes any path without fragments. */
const EDNS_UDP_BYTES = 1232;
const TCP_BYTES = 65535;
const IS_RESPONSE = 0x8000;
const OPCODE = 0x7800;
const RCODE = 0x000f;
/** A compressed name: that of the question, which follows the header. */
const QUESTION_NAME = Buffer.from([0xc0, HEADER_BYTES]);

export type Transport = "udp" | "tcp";

export interface Query {
  readonly bytes: Buffer;
  readonly question: Question;
  readonly questionBytes: Buffer;
  readonly isStandard: boolean;
  readonly edns: OptAnswer | undefined;
}

/** Undefined for anything but one well-formed question. */
export function parseQuery(bytes: Buffer): Query | undefined {
  try {
    const flags = bytes.readUInt16BE(2);
    if (flags & IS_RESPONSE || bytes.readUInt16BE(4) !== 1 || bytes.readUInt16BE(6) !== 0) return undefined;
    const { questions: [question] = [], additionals = [] } = packet.decode(bytes);
    const options = additionals.filter((record) => record.type === "OPT");
    if (!question || packet.decode.bytes !== bytes.length || options.length > 1) return undefined;
    const questionBytes = packet.encode({ questions: [question] }).subarray(HEADER_BYTES);
    // Otherwise its text is not its name, as when a label holds a dot.
    if (!questionOf(bytes, questionBytes.length).equals(questionBytes)) return undefined;
    return { bytes, question, questionBytes, isStandard: (flags & OPCODE) === 0, edns: options[0] };
  } catch {
    return undefined;
  }
}

export function queryFor(question: Question): Query | undefined {
  return parseQuery(
    packet.encode({
      flags: packet.RECURSION_DESIRED,
      questions: [question],
      additionals: [optionsRecord(0)],
    }),
  );
}

/** Whether a message answers this query, which was sent under `id`. */
export function isReplyTo({ questionBytes }: Query, id: number, bytes: Buffer): boolean {
  if (bytes.length < HEADER_BYTES + questionBytes.length) return false;
  if (bytes.readUInt16BE(0) !== id || !(bytes.readUInt16BE(2) & IS_RESPONSE) || bytes.readUInt16BE(4) !== 1)
    return false;
  const echoed = questionOf(bytes, questionBytes.length);
  const nameIn = (question: Buffer) => lowerCase(question.toString("latin1", 0, question.length - 4));
  return nameIn(echoed) === nameIn(questionBytes) && echoed.subarray(-4).equals(questionBytes.subarray(-4));
}

export const rcodeOf = (bytes: Buffer) => bytes.readUInt16BE(2) & RCODE;

export const isTruncated = (bytes: Buffer) => (bytes.readUInt16BE(2) & packet.TRUNCATED_RESPONSE) !== 0;

/** Undefined if it is malformed. */
export function parseReply(bytes: Buffer): Reply | undefined {
  try {
    const { answers, authorities } = packet.decode(bytes);
    return { rcode: rcodeOf(bytes), answers, authorities };
  } catch {
    return undefined;
  }
}

/** Another server's reply, as it is, under the query's id and in its spelling. */
export function relayReply(query: Query, reply: Buffer, transport: Transport): Buffer {
  if (transport === "udp" && reply.length > Math.max(query.edns?.udpPayloadSize ?? 0, PLAIN_UDP_BYTES))
    return encodeReply(query, { rcode: rcodeOf(reply) }, transport, packet.TRUNCATED_RESPONSE);
  const bytes = Buffer.from(reply);
  query.bytes.copy(bytes, 0, 0, 2);
  query.questionBytes.copy(bytes, HEADER_BYTES);
  return bytes;
}

/** Holds the records that fit, since some resolvers never come back over TCP. */
export function encodeReply(query: Query, reply: Reply, transport: Transport, flags = 0): Buffer {
  const { rcode, answers = [], authorities = [], additionals = [] } = reply;
  const options = query.edns ? [encodeRecord(optionsRecord(rcode >> 4))] : [];
  const name = lowerCase(query.question.name);
  let room =
    sizeLimit(query, transport) - HEADER_BYTES - query.questionBytes.length - (options[0]?.length ?? 0);
  const fitting = (records: readonly Answer[]) => {
    const encoded: Buffer[] = [];
    for (const record of records) {
      const bytes = encodeRecord(record, name);
      room -= bytes.length;
      if (room < 0) break;
      encoded.push(bytes);
    }
    return encoded;
  };
  const needed = [fitting(answers), fitting(authorities)];
  if (room < 0) flags |= packet.TRUNCATED_RESPONSE;
  const sections = [[query.questionBytes], ...needed, [...fitting(additionals), ...options]];

  const header = Buffer.from(query.bytes.subarray(0, HEADER_BYTES));
  const echoed = header.readUInt16BE(2) & (OPCODE | packet.RECURSION_DESIRED | packet.CHECKING_DISABLED);
  header.writeUInt16BE(IS_RESPONSE | packet.RECURSION_AVAILABLE | echoed | flags | (rcode & RCODE), 2);
  sections.forEach((section, index) => header.writeUInt16BE(section.length, 4 + 2 * index));
  return Buffer.concat([header, ...sections.flat()]);
}

function sizeLimit({ edns }: Query, transport: Transport): number {
  if (transport === "tcp") return TCP_BYTES;
  return Math.min(Math.max(edns?.udpPayloadSize ?? 0, PLAIN_UDP_BYTES), EDNS_UDP_BYTES);
}

/** The library compresses no names. Pointing at the question's makes room for three times as many addresses. */
function encodeRecord(record: Answer, questionName?: string): Buffer {
  const encode = (name: string) =>
    packet.encode({ answers: [{ ttl: TTL_SECONDS, ...record, name } as Answer] }).subarray(HEADER_BYTES);
  return record.name === questionName
    ? Buffer.concat([QUESTION_NAME, encode(".").subarray(1)])
    : encode(record.name);
}

function optionsRecord(extendedRcode: number): OptAnswer {
  return {
    name: ".",
    type: "OPT",
    udpPayloadSize: EDNS_UDP_BYTES,
    extendedRcode,
    ednsVersion: 0,
    flags: 0,
    flag_do: false,
    options: [],
  };
}

function questionOf(message: Buffer, length: number): Buffer {
  return message.subarray(HEADER_BYTES, HEADER_BYTES + length);
}
