// What the zones runtime needs of its host. Every command here only reads.
import { DEFAULT_BRAND } from "@reddwarf/core";
import type { AgentFlags } from "../flags";
import { findTool, isExecutable } from "../host/programs";
import { installedBrands, usableBrands } from "../runtimes/zones/brand/installed";
import { kstat, zoneadm } from "../runtimes/zones/commands";
import { linesOf } from "../runtimes/zones/commands/run";
import { zoneSettings } from "../runtimes/zones/flags";
import { attempt, type Finding, isProblem, ok, problem, warning } from "./finding";
import { examineLinks, stateOfService } from "./illumos-network";
import { examineStorage } from "./illumos-storage";

const COMMANDS = [
  "zonename",
  "zoneadm",
  "zonecfg",
  "zlogin",
  "zfs",
  "dladm",
  "ipadm",
  "route",
  "netstat",
  "kstat",
  "svcprop",
];

/** The stock brands that most hosts will want, and what each is for. */
const USES = { lx: "Linux images", sparse: "zones with SMF", bhyve: "virtual machines" };

export async function examineIllumos(flags: AgentFlags): Promise<Finding[]> {
  const standing = await attempt("Run it as root in the global zone of an illumos host.", examineStanding);
  if (isProblem(standing)) return [standing];
  const settings = zoneSettings(flags);
  return [
    standing,
    await attempt("Start it: svcadm enable -rs system/zones", examineZonesService),
    ...(await examineStorage(settings)),
    ...(flags.podNetwork === "bridge" ? await examineLinks(settings) : [withoutNetwork()]),
    ...(await examineBrands(flags.supportedBrands)),
    await examineMemoryCaps(),
    isExecutable("/usr/gnu/bin/chroot")
      ? ok("GNU chroot can change a container's user")
      : warning("native containers can run only as root", "Run: pkg install file/gnu-coreutils"),
    findTool("python3")
      ? ok("python3 can open terminals")
      : warning(
          "kubectl exec -t needs python3, to open a terminal",
          "Link a Python 3 into the PATH as python3.",
        ),
  ];
}

async function examineStanding(): Promise<Finding> {
  const lacking = COMMANDS.filter((name) => !findTool(name));
  if (lacking.length > 0) throw new Error(`zones need illumos, and this host has no ${lacking.join(", ")}`);
  const [zone = ""] = await linesOf(["zonename"]);
  if (zone !== "global") throw new Error(`this is the zone ${zone}, and only the global zone can make zones`);
  if (process.getuid?.() !== 0) throw new Error("zones need root");
  return ok("you are root in the global zone");
}

async function examineZonesService(): Promise<Finding> {
  const state = await stateOfService("system/zones");
  if (state !== "online") throw new Error(`the service system/zones is ${state}`);
  return ok("the service system/zones is online");
}

function withoutNetwork(): Finding {
  return warning("pods get no network but their own loopback", "Give --pod-network bridge.");
}

async function examineBrands(asked: readonly string[] | undefined): Promise<Finding[]> {
  let usable: string[] = [];
  const listing = await attempt("See whether this works: zoneadm list -cp", async () => {
    usable = usableBrands(await zoneadm.list());
    return ok("zoneadm lists the zones");
  });
  if (isProblem(listing)) return [listing];
  const installed = [DEFAULT_BRAND, ...installedBrands()];
  return (asked ?? [...new Set([DEFAULT_BRAND, ...Object.keys(USES), ...usable])]).map((brand) => {
    if (usable.includes(brand)) return ok(`the brand ${brand} is ready`);
    const steps = [
      !installed.includes(brand) && `pkg install system/zones/brand/${brand}`,
      brand !== "bhyve" && `reddwarf brand install ${brand}`,
    ];
    const judge = asked || brand === DEFAULT_BRAND ? problem : warning;
    const use = Object.entries(USES).find(([name]) => name === brand)?.[1];
    return judge(
      `the brand ${brand}${use ? `, for ${use},` : ""} is not ready`,
      `Run: ${steps.filter(Boolean).join(" && ")}`,
    );
  });
}

/** OmniOS's kernel holds a zone to its `physical` cap, and has this statistic. Stock illumos leaves it to a daemon. */
async function examineMemoryCaps(): Promise<Finding> {
  const statistics = await kstat.read(["memory_cap:::physcap"]).catch(() => new Map());
  if (statistics.size > 0) return ok("the kernel enforces memory caps, with no need of rcapd");
  if ((await stateOfService("system/rcap")) === "online") return ok("rcapd enforces memory caps");
  return warning(
    "nothing holds a pod to its cap on resident memory",
    "Run: pkg install service/resource-cap; svcadm enable system/rcap",
  );
}
