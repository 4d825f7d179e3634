import { cpuAsZoneCap, memoryAsZoneCap } from "./caps";
import type { ZoneConfig } from "./config";

export class ZonecfgValueError extends Error {
  override readonly name = "ZonecfgValueError";
}

const PHYSICAL_BYTES_MIN = 2 ** 20;

/** The input for `zonecfg -z NAME -f FILE`. */
export function zonecfgScript(config: ZoneConfig): string {
  const { brand, zonepath, attrs, net, mounts = [], devices = [] } = config;
  const lines = [
    "create -b",
    // The brand comes first, because zonecfg checks the settings after it against it.
    ...settings({ brand, zonepath, autoboot: "false", "ip-type": "exclusive" }),
    ...Object.entries(attrs).flatMap(([name, value]) => resource("attr", { name, type: "string", value })),
    ...limits(config),
    ...(net
      ? resource("net", { physical: net.link, "allowed-address": net.cidr, defrouter: net.gateway })
      : []),
    ...mounts.flatMap(({ source, target, readOnly }) =>
      resource("fs", { dir: target, special: source, type: "lofs" }, [
        `add options [${readOnly ? "ro," : ""}nodevices]`,
      ]),
    ),
    ...devices.flatMap((match) => resource("device", { match })),
    "verify",
    "commit",
  ];
  // zonecfg silently drops a last line that has no terminator.
  return `${lines.join("\n")}\n`;
}

function limits({
  caps: { cpuMillis, memoryBytes },
  swapBytes,
  cpuShares,
  processesMax,
}: ZoneConfig): string[] {
  const memory = memoryBytes && {
    physical: memoryAsZoneCap(Math.max(memoryBytes, PHYSICAL_BYTES_MIN)),
    ...(swapBytes && { swap: memoryAsZoneCap(swapBytes) }),
  };
  return [
    ...(cpuShares ? settings({ "cpu-shares": String(cpuShares) }) : []),
    // With this alone, the same number limits processes.
    ...(processesMax ? settings({ "max-lwps": String(processesMax) }) : []),
    ...(cpuMillis ? resource("capped-cpu", { ncpus: cpuAsZoneCap(cpuMillis) }) : []),
    ...(memory ? resource("capped-memory", memory) : []),
  ];
}

function resource(type: string, properties: Record<string, string>, more: string[] = []): string[] {
  return [`add ${type}`, ...settings(properties), ...more, "end"];
}

function settings(properties: Record<string, string>): string[] {
  return Object.entries(properties).map(([property, value]) => {
    // zonecfg has no escapes, so these would end the value and start a command.
    if (/["\p{Cc}]/u.test(value)) {
      throw new ZonecfgValueError(
        `${property} ${JSON.stringify(value)}: zonecfg takes no quote or control character`,
      );
    }
    return `set ${property}="${value}"`;
  });
}
