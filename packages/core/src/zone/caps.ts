import type { Container, PodSpec } from "../api/types.generated";
import { allContainers, peakOverContainers } from "../pod";
import { ResourceQuantities } from "../resource-quantities";

/** What a whole zone may use. An absent cap is no cap. */
export interface ZoneCaps {
  readonly cpuMillis?: number;
  readonly memoryBytes?: number;
}

/** A container counts with its limit, else its request. One that gives neither leaves the zone uncapped. */
export function zoneCapsOf(spec: PodSpec): ZoneCaps {
  const need = ({ resources }: Container) =>
    ResourceQuantities.from(resources?.requests).overriddenBy(ResourceQuantities.from(resources?.limits));
  const peak = peakOverContainers(spec, need);
  const needs = allContainers(spec).map(need);
  const cap = (name: string) => (needs.every((each) => each.get(name) > 0) ? peak.get(name) : undefined);
  return { cpuMillis: cap("cpu"), memoryBytes: cap("memory") };
}

const SWAP_BYTES_MIN = 128 * 2 ** 20;

/**
 * The hard cap on reserved memory, where every container has a limit. illumos counts what a program has mapped and
 * not yet touched, and the zone's own shells too, so it is twice the limit and has a floor.
 */
export function zoneSwapOf(spec: PodSpec): number | undefined {
  const isLimited = ({ resources }: Container) => ResourceQuantities.from(resources?.limits).memoryBytes > 0;
  const { memoryBytes } = zoneCapsOf(spec);
  if (!memoryBytes || !allContainers(spec).every(isLimited)) return undefined;
  return Math.max(2 * memoryBytes, SWAP_BYTES_MIN);
}

/** zonecfg's `ncpus`, whose step and minimum are 0.01: 500 millicores are `0.50`. Rounds up. */
export function cpuAsZoneCap(cpuMillis: number): string {
  const hundredths = (BigInt(Math.max(Math.ceil(cpuMillis), 1)) + 9n) / 10n;
  return `${hundredths / 100n}.${String(hundredths % 100n).padStart(2, "0")}`;
}

const SIZE_UNITS = [
  ["G", 2n ** 30n],
  ["M", 2n ** 20n],
  ["K", 2n ** 10n],
] as const;

/** A zonecfg size in the largest unit that divides it, else in bytes. */
export function memoryAsZoneCap(memoryBytes: number): string {
  const bytes = BigInt(Math.ceil(memoryBytes));
  const [unit, size] = SIZE_UNITS.find(([, size]) => bytes > 0n && bytes % size === 0n) ?? ["", 1n];
  return `${bytes / size}${unit}`;
}
