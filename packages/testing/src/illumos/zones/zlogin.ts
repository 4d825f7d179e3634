import { Failure, getopt, NotSimulated } from "../call";
import type { Command, Machine } from "../machine";
import { loadBrand } from "./brand";
import { refuseIf } from "./config";
import { confined } from "./lifecycle";
import type { Zone } from "./zone";

const LX_PATH = "/bin:/usr/sbin:/usr/bin";

/** As on OmniOS: of several arguments, those with a space are wrapped in quotes, and nothing is escaped. */
function joined(words: readonly string[]): string {
  return words.map((word) => (words.length > 1 && /[ \t]/.test(word) ? `'${word}'` : word)).join(" ");
}

function account({ global }: Machine, zone: Zone, user: string): Record<string, string> {
  const entry = global
    .read(`${zone.root}/etc/passwd`)
    ?.split("\n")
    .find((line) => line.startsWith(`${user}:`));
  const [, , , , , HOME, SHELL] = entry?.split(":") ?? [];
  if (HOME === undefined) return { HOME: "/", SHELL: "/sbin/sh" };
  return { LOGNAME: user, HOME, MAIL: `/var/mail/${user}`, SHELL: SHELL || "/sbin/sh" };
}

export const zlogin: Command = async (machine, call) => {
  const options = getopt(call.args, "nSQEil:");
  const [name, ...words] = options.operands;
  const excludes = (a: string, b: string) => options.has(a) && options.has(b);
  if (name === undefined || excludes("i", "n") || excludes("S", "l")) throw new Failure("usage: zlogin", 2);
  const zone = machine.zones.get(name);
  if (!zone) throw new Failure(`zlogin: zone '${name}' unknown`);
  refuseIf(
    ["configured", "incomplete"].includes(zone.state) &&
      `zlogin: cannot login to a zone which is '${zone.state}'`,
  );
  refuseIf(
    zone.state !== "running" && `zlogin: login allowed only to running zones (${name} is '${zone.state}').`,
  );
  if (words.length === 0) throw new NotSimulated("an interactive login");
  if (options.has("i") && !call.hasTerminal) throw new Failure("zlogin: -i needs a terminal");
  if (!zone.init) throw new Failure(`zlogin: could not enter zone ${name}`);

  const user = options.get("l") ?? "root";
  const isFailsafe = options.has("S");
  const environment: Record<string, string> = {
    PATH: zone.brand === "lx" ? LX_PATH : "/usr/sbin:/usr/bin",
    ...(isFailsafe ? { HOME: "/", SHELL: "/sbin/sh" } : account(machine, zone, user)),
  };
  const home = machine.global.exists(zone.root + String(environment.HOME)) ? environment.HOME : "/";
  const enter = [
    ...["/usr/bin/nsenter", `--target=${zone.init.pid}`, "--pid", "--ipc", "--uts", "--net"],
    // The child leads a process group, as the zone sees it. On a terminal that would put it in the background.
    ...(options.has("i") ? [] : ["/usr/bin/perl", "-e", "setpgrp; exec @ARGV"]),
    ...confined(zone, loadBrand(machine, zone.brand), environment, home),
  ];
  if (options.has("i")) {
    const needsUtmpx = !isFailsafe && zone.brand !== "lx";
    refuseIf(needsUtmpx && !machine.global.exists(`${zone.root}/var/adm/utmpx`) && "zlogin: makeutx failed");
    if (!options.has("Q")) call.print(`[Connected to zone '${name}' pts/1]`);
    return call.run([...enter, ...words], "terminal");
  }
  const shell = isFailsafe ? ["/sbin/sh"] : [suOf(machine, zone), ...(user === "root" ? [] : ["-"]), user];
  return call.run([...enter, ...shell, "-c", joined(words)], options.has("n") ? "no-input" : "pipes");
};

function suOf({ global }: Machine, zone: Zone): string {
  const su = ["/usr/bin/su", "/bin/su"].find((path) => global.exists(zone.root + path));
  if (su === undefined) throw new Failure("zlogin: unable to find 'su' command");
  return su;
}
