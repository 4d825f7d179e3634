import { hostname } from "node:os";
import {
  checkDnsSubdomain,
  checkLabelValue,
  checkQualifiedName,
  Quantity,
  QuantityError,
  type Taint,
} from "@reddwarf/core";
import {
  brandList,
  type Command,
  flag,
  type Joined,
  type Option,
  refuseFlag,
  wholeNumber,
} from "@reddwarf/daemon";
import { type DnsFlags, dnsFlags } from "./dns/flags";
import { type ImageFlags, imageFlags } from "./images/flags";
import { RUNTIME_NAMES, type RuntimeName } from "./runtimes/registry";
import { podMaxPidsFlag, type ZoneFlags, zoneFlags } from "./runtimes/zones/flags";

export interface AgentFlags extends DnsFlags, ImageFlags, ZoneFlags {
  readonly nodeName: string;
  readonly runtime: RuntimeName | "auto";
  readonly podNetwork: "bridge" | "loopback";
  readonly supportedBrands?: readonly string[];
  readonly systemReservedCpu: string;
  readonly systemReservedMemory: string;
  readonly maxPods: number;
  readonly podMaxPids: number;
  readonly nodeLabels?: Readonly<Record<string, string>>;
  readonly registerWithTaints?: readonly Taint[];
}

const TAINT_EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"] as const;

/** The flags that `reddwarf agent` and `reddwarf up` share. */
export function agentFlags(): Option[] {
  return [
    nodeNameFlag(),
    flag("--runtime <runtime>", "what runs the pods")
      .choices(["auto", ...RUNTIME_NAMES])
      .default("auto"),
    flag("--pod-network <kind>", "bridge gives each pod an address; loopback gives it no network but its own")
      .choices(["bridge", "loopback"])
      .default("bridge"),
    flag(
      "--supported-brands <brands>",
      "the brands that this node offers, such as reddwarf,lx (default: those of its runtime)",
    ).argParser(brandList),
    flag("--system-reserved-cpu <quantity>", "CPU that pods can't request").argParser(amount).default("100m"),
    flag("--system-reserved-memory <quantity>", "memory that pods can't request")
      .argParser(amount)
      .default("256Mi"),
    flag("--max-pods <count>", "how many pods this node takes").argParser(wholeNumber(1, 1e6)).default(110),
    podMaxPidsFlag(),
    flag("--node-labels <labels>", "labels for this node, such as disk=ssd,rack=4").argParser((text) =>
      Object.fromEntries(items(text).map(keyAndValue)),
    ),
    flag(
      "--register-with-taints <taints>",
      "taints for this node when it first registers, such as gpu=true:NoSchedule, or none " +
        "(default: none, but in another Kubernetes reddwarf.io/agent:NoSchedule)",
    ).argParser((text) => (text === "none" ? [] : items(text).map(taint))),
    ...dnsFlags(),
    ...imageFlags(),
    ...zoneFlags(),
  ];
}

export function nodeNameFlag(): Option {
  return flag("--node-name <name>", "this node's name")
    .argParser(nodeName)
    .default(hostname().toLowerCase(), "the one that it joined with, or the host's name");
}

/** The name under which a host has joined, unless `--node-name` says otherwise. */
export function nodeNameOf(command: Command, joined: Joined | undefined): string {
  const isGiven = command.getOptionValueSource("nodeName") !== "default";
  return joined && !isGiven ? joined.nodeName : (command.getOptionValue("nodeName") as string);
}

function nodeName(text: string): string {
  const problem = checkDnsSubdomain(text);
  return problem ? refuseFlag(problem) : text;
}

export function amount(text: string): string {
  try {
    return Quantity.parse(text).sign < 0 ? refuseFlag("must not be negative") : text;
  } catch (error) {
    if (error instanceof QuantityError) refuseFlag("must be a quantity, such as 250m or 512Mi");
    throw error;
  }
}

function items(text: string): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

function keyAndValue(text: string): [string, string] {
  const [key = "", ...rest] = text.split("=");
  const value = rest.join("=");
  const problem = checkQualifiedName(key) ?? checkLabelValue(value);
  return problem ? refuseFlag(`has "${text}", which is no key=value: ${problem}`) : [key, value];
}

function taint(text: string): Taint {
  const effect = TAINT_EFFECTS.find((each) => text.endsWith(`:${each}`));
  if (!effect) refuseFlag(`has "${text}", which must end in :${TAINT_EFFECTS.join(" or :")}`);
  const [key, value] = keyAndValue(text.slice(0, -effect.length - 1));
  return { key, value: value || undefined, effect };
}
