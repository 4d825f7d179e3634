import { type Call, Failure, getopt, NotSimulated, simulated } from "../call";
import type { Command, Machine } from "../machine";
import { clone, install, uninstall, verify } from "./install";
import { boot, halt } from "./lifecycle";
import type { Zone } from "./zone";

type Work = (machine: Machine, call: Call, zone: Zone, args: readonly string[]) => Promise<void>;
/** A complaint, or one that is no failure, or the work to do. */
type Cell = string | { readonly notice: string } | Work;
/** By state. A zone that is shutting down or down counts as running. */
type Row = readonly [configured: Cell, incomplete: Cell, installed: Cell, ready: Cell, running: Cell];

const COLUMNS: Record<string, number> = { configured: 0, incomplete: 1, installed: 2, ready: 3 };

const start =
  (upTo: "ready" | "running"): Work =>
  async (machine, call, zone, args) => {
    if (args.length > 0) throw new NotSimulated("booting with arguments");
    await verify(machine, call, zone, upTo === "ready" ? "ready" : "boot");
    await boot(machine, call, zone, upTo);
  };
const reboot: Work = async (machine, call, zone) => {
  await halt(machine, call, zone);
  await boot(machine, call, zone, "running");
};
const shutdown: Work = (machine, call, zone) => {
  if (zone.brand !== "bhyve") throw new NotSimulated("the shutdown of a zone that is no virtual machine");
  return halt(machine, call, zone);
};
const invalidFor = (verb: string) =>
  [
    `${verb} operation is invalid for ready zones.`,
    `${verb} operation is invalid for running zones.`,
  ] as const;
const invalidIn = (verb: string, state: string) =>
  `${verb} operation is invalid for zones in state '${state}'`;
const installing = (verb: string, work: Work): Row => [
  work,
  "zone is incomplete; uninstall required.",
  "is already installed.",
  ...invalidFor(verb),
];
const stopping = (verb: string, work: Work): Row => [
  "not running",
  "not running",
  "not running",
  invalidIn(verb, "ready"),
  work,
];
const notInstalled = (verb: string) =>
  [`must be installed before ${verb}.`, `must be installed before ${verb}.`] as const;

const STATE_TABLE: Record<string, Row> = {
  install: installing("install", install),
  clone: installing("clone", clone),
  ready: [
    ...notInstalled("ready"),
    start("ready"),
    { notice: "zone is already ready" },
    invalidIn("ready", "running"),
  ],
  boot: [...notInstalled("boot"), start("running"), start("running"), { notice: "zone is already booted" }],
  halt: [
    "cannot manage a zone which is in state 'configured'",
    invalidIn("halt", "incomplete"),
    { notice: "zone is already halted" },
    halt,
    halt,
  ],
  shutdown: stopping("shutdown", shutdown),
  reboot: stopping("reboot", reboot),
  uninstall: ["is already in state 'configured'.", uninstall, uninstall, ...invalidFor("uninstall")],
};

export const zoneadm: Command = (machine, call) => {
  const options = getopt(call.args, "z:");
  const [subcommand, ...args] = options.operands;
  const name = options.get("z");
  if (subcommand === "list") {
    list(machine, call, name, args);
    return;
  }
  const row = simulated(STATE_TABLE, subcommand, "zoneadm");
  if (name === undefined) throw new Failure("zoneadm: no zone specified", 2);
  return machine.exclusively(name, async () => {
    const zone = find(machine, name);
    const cell = row[COLUMNS[zone.state] ?? 4] ?? "";
    if (typeof cell === "string") throw new Failure(`zoneadm: zone '${name}': ${cell}`);
    if ("notice" in cell) call.warn(`zoneadm: zone '${name}': ${cell.notice}`);
    else await cell(machine, call, zone, args);
  });
};

function find({ zones }: Machine, name: string): Zone {
  const zone = zones.get(name);
  if (!zone) throw new Failure(`zoneadm: ${name}: No such zone configured`);
  return zone;
}

function list(machine: Machine, call: Call, name: string | undefined, args: readonly string[]): void {
  const options = getopt(args, "cip", 0);
  if (name !== undefined && (options.has("c") || options.has("i")))
    throw new Failure("usage: list [-cipv]", 2);
  const isShown = ({ id, state }: Zone) =>
    id !== undefined || options.has("c") || (options.has("i") && state === "installed");
  const zones = name === undefined ? [...machine.zones.values()].filter(isShown) : [find(machine, name)];
  const rows = zones.map((zone, index) => {
    const ipType = zone.config.properties["ip-type"] === "exclusive" ? "excl" : "shared";
    return [
      zone.id ?? "-",
      zone.name,
      zone.state,
      zone.path.replaceAll(":", "\\:"),
      zone.uuid,
      zone.brand,
      ipType,
      index + 1,
    ];
  });
  if (name === undefined) rows.unshift([0, "global", "running", "/", "", "ipkg", "shared", 0]);
  call.print(...rows.map((row) => (options.has("p") ? row.join(":") : String(row[1]))));
}
