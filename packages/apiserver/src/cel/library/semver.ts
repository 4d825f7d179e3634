import { order } from "../equality";
import { define } from "../overload";
import { Atom, int } from "../values";
import { orderedType, parsedType } from "./parsed";

interface Version {
  readonly numbers: readonly bigint[];
  readonly prerelease: readonly string[];
}

const LENGTH_MAX = 256;
const VERSION = /^(\d+\.\d+\.\d+)(?:-([\da-z.-]+))?(?:\+[\da-z-]+(?:\.[\da-z-]+)*)?$/i;
const isNumber = (part: string) => /^\d+$/.test(part);

/** `v1.02` becomes `1.2.0`. */
function normalized(text: string): string {
  const bare = text.replace(/^v/, "");
  const full = /^\d+(\.\d+)?$/.test(bare) ? `${bare}.0.0`.split(".", 3).join(".") : bare;
  return full.replace(/^[\d.]+/, (numbers) => numbers.replace(/\b0+(?=\d)/g, ""));
}

function parse(text: string, normalizes = false): Atom | undefined {
  if (text.length > LENGTH_MAX) return undefined;
  const [, core, suffix] = VERSION.exec(normalizes ? normalized(text) : text) ?? [];
  const numbers = core?.split(".");
  const prerelease = suffix?.split(".") ?? [];
  if (!numbers || [...numbers, ...prerelease].some((part) => /^(0\d+)?$/.test(part))) return undefined;
  return new Atom<Version>("Semver", [...numbers, ...prerelease].join("."), {
    numbers: numbers.map(BigInt),
    prerelease,
  });
}

function comparePrerelease(left: string, right: string | undefined): number {
  if (right === undefined) return 1;
  if (isNumber(left) !== isNumber(right)) return isNumber(left) ? -1 : 1;
  return isNumber(left) ? order(BigInt(left), BigInt(right)) : order(left, right);
}

function compare(left: Version, right: Version): number {
  const differences = [
    ...left.numbers.map((number, index) => order(number, right.numbers[index] ?? 0n)),
    // A release comes after its prereleases.
    Number(left.prerelease.length === 0) - Number(right.prerelease.length === 0),
    ...left.prerelease.map((part, index) => comparePrerelease(part, right.prerelease[index])),
    left.prerelease.length - right.prerelease.length,
  ];
  return differences.find(Boolean) ?? 0;
}

export const semver = [
  parsedType("Semver", parse, "string, bool?"),
  orderedType("Semver", compare),
  ...["major", "minor", "patch"].map((name, index) =>
    define(`Semver.${name}(): int`, ([{ value }]: [Atom<Version>]) => int(value.numbers[index] ?? 0n)),
  ),
];
