import type { Answer } from "dns-packet";
import { isInZone, lowerCase, pointersOf, recordsOf, startOfAuthority, type Zone } from "./records";

const ALIASES_MAX = 8;
/** More would not fit a datagram. A client asks for the rest. */
const GLUE_MAX = 32;
const OVERLONG_LABEL = /[^.]{64}/;

export const RCODES = { NOERROR: 0, SERVFAIL: 2, NXDOMAIN: 3, NOTIMP: 4, REFUSED: 5, BADVERS: 16 } as const;

export interface Reply {
  readonly rcode: number;
  readonly answers?: readonly Answer[];
  readonly authorities?: readonly Answer[];
  readonly additionals?: readonly Answer[];
}

export type Resolution =
  | { readonly kind: "reply"; readonly reply: Reply }
  /** The name is not the cluster's. */
  | { readonly kind: "forward" }
  /** Aliases lead out of the cluster, to `target`. */
  | { readonly kind: "follow"; readonly aliases: readonly Answer[]; readonly target: string };

export function resolve(question: { name: string; type: string }, zone: Zone): Resolution {
  const { type } = question;
  const reply = (reply: Reply): Resolution => ({ kind: "reply", reply });
  let name = lowerCase(question.name);
  if (!isInZone(name, zone)) {
    const answers = type === "PTR" ? pointersOf(name, zone) : [];
    return answers.length > 0 ? reply({ rcode: RCODES.NOERROR, answers }) : { kind: "forward" };
  }

  const aliases: Answer[] = [];
  while (aliases.length < ALIASES_MAX) {
    if (!isInZone(name, zone)) return { kind: "follow", aliases, target: name };
    const records = recordsOf(name, type, zone);
    const wanted = records?.filter((record) => type === "ANY" || record.type === type) ?? [];
    const [first] = records ?? [];
    if (first?.type === "CNAME" && OVERLONG_LABEL.test(first.data)) break;
    if (wanted.length > 0)
      return reply({
        rcode: RCODES.NOERROR,
        answers: [...aliases, ...wanted],
        additionals: glueFor(wanted, zone),
      });
    if (!records && !zone.isComplete()) break;
    if (first?.type !== "CNAME") {
      const rcode = records ? RCODES.NOERROR : RCODES.NXDOMAIN;
      return reply({ rcode, answers: aliases, authorities: [startOfAuthority(zone)] });
    }
    aliases.push(first);
    name = first.data;
  }
  return reply({ rcode: RCODES.SERVFAIL });
}

/** The addresses of the hosts that SRV records name. */
function glueFor(records: readonly Answer[], zone: Zone): Answer[] {
  const targets = new Set(records.flatMap((record) => (record.type === "SRV" ? [record.data.target] : [])));
  return targets.size > GLUE_MAX ? [] : [...targets].flatMap((target) => recordsOf(target, "A", zone) ?? []);
}
