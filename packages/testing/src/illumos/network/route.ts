import { isIPv4 } from "node:net";
import { formatIpv4, Ipv4Range } from "@reddwarf/core";
import { Failure, NotSimulated } from "../call";
import type { Command } from "../machine";

/** It says why it failed on stdout, and exits with the error's number. */
const ERRORS = { "not in table": 3, "entry exists": 17, "Network is unreachable": 128 };

export const route: Command = (machine, call) => {
  const { network } = machine;
  const [, verb, text = "", gateway = ""] =
    /^-n (add|delete) -net (\S+\/\d+) (\S+)$/.exec(call.args.join(" ")) ?? [];
  const range = Ipv4Range.parse(text)?.toString();
  if (!verb || !range || !isIPv4(gateway)) throw new NotSimulated(`route ${call.args.join(" ")}`);
  const said = `${verb} net ${text}: gateway ${gateway}`;
  const refuse = (why: keyof typeof ERRORS) => {
    call.print(`${said}: ${why}`);
    return new Failure("", ERRORS[why]);
  };
  return machine.exclusively("ipadm", async () => {
    const key = `${range} ${gateway}`;
    const isNear = [...network.addresses.values()].some(({ cidr }) =>
      Ipv4Range.parse(cidr)?.overlaps(Ipv4Range.parse(gateway) ?? new Ipv4Range(0, 32)),
    );
    if (verb === "delete" && !network.routes.has(key)) throw refuse("not in table");
    if (verb === "add" && network.routes.has(key)) throw refuse("entry exists");
    if (verb === "add" && !isNear) throw refuse("Network is unreachable");
    await network.setRoute(verb === "add" ? "append" : "del", range, gateway);
    call.print(said);
  });
};

export const netstat: Command = ({ network }, call) => {
  if (call.args.join(" ") !== "-rnv -f inet") throw new NotSimulated(`netstat ${call.args.join(" ")}`);
  const direct = [...network.addresses].map(([object, { cidr }]) => {
    const [link = "", address = ""] = [object, cidr].map((text) => text.replace(/\/.*/, ""));
    return row(link === "lo0" ? address : cidr, address, link);
  });
  const routed = [...network.routes].map((key) => row(...(key.split(" ") as [string, string])));
  call.print(
    "",
    "IRE Table: IPv4",
    "  Destination             Mask           Gateway          Device  MTU  Ref Flg  Out  In/Fwd",
    [20, 15, 20, 6, 5, 3, 3, 5, 6].map((width) => "-".repeat(width)).join(" "),
    ...routed,
    ...direct,
  );
};

function row(cidr: string, gateway: string, link = ""): string {
  const { first, size } = Ipv4Range.parse(cidr) ?? new Ipv4Range(0, 0);
  const flags = `U${link ? "" : "G"}${size === 1 ? "H" : ""}`;
  const [destination, mask] = [formatIpv4(first).padEnd(20), formatIpv4(2 ** 32 - size).padEnd(15)];
  return `${destination} ${mask} ${gateway.padEnd(20)} ${link.padEnd(6)}  1500   1 ${flags.padEnd(3)}     0      0`;
}
