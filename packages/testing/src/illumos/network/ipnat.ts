import { isIPv4 } from "node:net";
import { Failure, getopt, NotSimulated } from "../call";
import type { Command } from "../machine";

const NET = String.raw`[\d.]+(?:/\d+)?`;
const MATCH = `(?:${NET}|from ${NET} (?:! ?)?to (?:${NET}|any))`;
const MAP = new RegExp(
  String.raw`^map \w+ ${MATCH} -> ${NET}(?: portmap (?:tcp|udp|tcp/udp) (?:\d+:\d+|auto))?$`,
);
const RDR = new RegExp(
  String.raw`^rdr \w+ ${NET} port \d+ -> [\d.]+(?:,[\d.]+)? port \d+(?: (?:tcp|udp|tcp/udp))?(?: round-robin)?$`,
);

/** A rule as the kernel gives it back, which is not as it was written. */
function parseRule(text: string, line: number): string {
  const rule = text.replace(/\s+/g, " ").replace(/(?<= )0\/(\d+)/g, "0.0.0.0/$1");
  const words = rule.split(" ");
  const wrong = words.slice(2).find((word) => /^[\d.]+(\/\d+)?$/.test(word) && !isNumberOrNet(word));
  if (wrong !== undefined || !(MAP.test(rule) || RDR.test(rule))) {
    throw new Failure(`syntax error error at "${wrong ?? String(words.at(-1))}", line ${line}`);
  }
  return RDR.test(rule) ? rule.replace(/(-> .* port \d+)( round-robin)?$/, "$1 tcp$2") : rule;
}

function isNumberOrNet(word: string): boolean {
  const [address = "", length = "32"] = word.split("/");
  return /^\d+$/.test(word) ? Number(word) <= 65535 : isIPv4(address) && Number(length) <= 32;
}

export const ipnat: Command = async ({ network }, call) => {
  const options = getopt(call.args, "CFlnrf:", 0);
  const file = options.get("f");
  if (call.args.length === 0) throw new NotSimulated("ipnat without options");
  const text = file === undefined ? "" : await call.read(file);
  if (!network.ipfilter.current && !options.has("n")) {
    // Listing fails, but a rule that is refused is no failure.
    if (options.has("l")) throw new Failure("ioctl(SIOCGNATS): I/O error");
    call.warn(`1:ioctl(${options.has("r") ? "delete" : "add/insert"} nat rule): I/O error`);
    return;
  }
  if (options.has("F")) call.print("0 entries flushed from NAT table");
  if (options.has("C")) call.print(`${network.natRules.splice(0).length} entries flushed from NAT list`);
  if (text === undefined) call.warn(`fopen(${String(file)}) failed: No such file or directory`);
  for (const [index, line] of (text ?? "").split("\n").entries()) {
    const written = line.replace(/#.*/, "").trim();
    if (!written) continue;
    const rule = parseRule(written, index + 1);
    if (options.has("n")) continue;
    const exists = network.natRules.includes(rule);
    if (options.has("r") && !exists) call.warn(`${index + 1}:ioctl(delete nat rule): No such process`);
    else if (options.has("r")) network.natRules = network.natRules.filter((other) => other !== rule);
    else if (exists) call.warn(`${index + 1}:ioctl(add/insert nat rule): File exists`);
    else network.natRules.push(rule);
    call.midway();
  }
  if (options.has("C") || file !== undefined) await network.enforce();
  if (options.has("l"))
    call.print("List of active MAP/Redirect filters:", ...network.natRules, "", "List of active sessions:");
};
