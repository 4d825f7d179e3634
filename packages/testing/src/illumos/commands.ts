import { Failure, getopt } from "./call";
import { TOOLS } from "./global-zone";
import { kstat, PAGE_BYTES } from "./kstat";
import type { Command } from "./machine";
import { dladm } from "./network/dladm";
import { ipadm } from "./network/ipadm";
import { ipnat } from "./network/ipnat";
import { netstat, route } from "./network/route";
import { routeadm, svcadm, svcprop, svcs } from "./services";
import { zpool } from "./zfs/reports";
import { zfs } from "./zfs/zfs";
import { zlogin } from "./zones/zlogin";
import { zoneadm } from "./zones/zoneadm";
import { zonecfg } from "./zones/zonecfg";

const mount: Command = async ({ global, mounts }, { args }) => {
  const options = getopt(args, "F:o:rO", 2);
  const [special = "", target = ""] = options.operands;
  await global.sh`${TOOLS}/mount.sh ${args}`;
  mounts.set(target, options.get("F") === "lofs" ? global.realpath(special) : String(options.get("F")));
};

const umount: Command = async ({ global, mounts }, { args }) => {
  const [target = ""] = getopt(args, "f", 1).operands;
  if (!mounts.has(target)) throw new Failure(`umount: ${target} not mounted`);
  await global.sh`${TOOLS}/umount.sh ${args}`;
  mounts.delete(target);
};

export const COMMANDS: Readonly<Record<string, Command>> = {
  ...{ zonecfg, zoneadm, zlogin, zfs, zpool, mount, umount, kstat },
  ...{ dladm, ipadm, ipnat, netstat, route, routeadm, svcadm, svcprop, svcs },
  zonename: (_, call) => call.print("global"),
  pagesize: (_, call) => call.print(String(PAGE_BYTES)),
};
