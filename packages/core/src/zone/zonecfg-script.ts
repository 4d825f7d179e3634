import { cpuAsZoneCap, memoryAsZoneCap } from "./caps";
import type { ZoneConfig } from "./config";

export class ZonecfgValueError extends Error {
  override readonly name = "ZonecfgValueError";
}

/** The input for `zonecfg -z NAME -f FILE`. */
export function zonecfgScript({ brand, zonepath, caps, attrs }: ZoneConfig): string {
  const lines = [
    "create -b",
    // The brand comes first, because zonecfg checks the settings after it against it.
    ...settings({ brand, zonepath, autoboot: "false", "ip-type": "exclusive" }),
    ...(caps.cpuMillis ? resource("capped-cpu", { ncpus: cpuAsZoneCap(caps.cpuMillis) }) : []),
    ...(caps.memoryBytes ? resource("capped-memory", { physical: memoryAsZoneCap(caps.memoryBytes) }) : []),
    ...Object.entries(attrs).flatMap(([name, value]) => resource("attr", { name, type: "string", value })),
    "verify",
    "commit",
  ];
  // zonecfg silently drops a last line that has no terminator.
  return `${lines.join("\n")}\n`;
}

function resource(type: string, properties: Record<string, string>): string[] {
  return [`add ${type}`, ...settings(properties), "end"];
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
