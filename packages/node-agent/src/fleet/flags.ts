import { checkDnsLabel, DEFAULT_BRAND } from "@reddwarf/core";
import { brandList, flag, Option, refuseFlag, wholeNumber } from "@reddwarf/daemon";
import { type AgentFlags, agentFlags, amount } from "../flags";

export interface FleetFlags extends Pick<AgentFlags, "maxPods" | "nodeLabels" | "registerWithTaints"> {
  readonly nodes: number;
  readonly name: string;
  readonly zones: number;
  /** The nodes take these lists in turn. */
  readonly brands?: readonly (readonly string[])[];
  readonly cpu: string;
  readonly memory: string;
  readonly keep?: boolean;
}

const NODES_MAX = 100_000;
/** Leaves room for a node's number in the 63 characters of its hostname label. */
const NAME_LENGTH_MAX = 57;
const AS_AN_AGENT = ["maxPods", "nodeLabels", "registerWithTaints"];

export function fleetFlags(): Option[] {
  return [
    flag("--nodes <count>", "how many nodes").argParser(wholeNumber(1, NODES_MAX)).makeOptionMandatory(),
    flag("--name <prefix>", "names the fleet, and its nodes PREFIX-0, PREFIX-1 and so on")
      .argParser(fleetName)
      .default("sim"),
    flag("--zones <count>", "spread the nodes over this many zones")
      .argParser(wholeNumber(1, 1000))
      .default(3),
    new Option(
      "--brands <lists...>",
      `the brands of a node; of several lists, each node takes the next (default: ${DEFAULT_BRAND})`,
    ).argParser((text, earlier: string[][] | undefined) => [...(earlier ?? []), brandList(text)]),
    flag("--cpu <quantity>", "the CPU of each node").argParser(amount).default("32"),
    flag("--memory <quantity>", "the memory of each node").argParser(amount).default("128Gi"),
    ...agentFlags().filter((option) => AS_AN_AGENT.includes(option.attributeName())),
    flag("--keep", "leave the nodes in the cluster at the end"),
  ];
}

function fleetName(text: string): string {
  const problem =
    text.length > NAME_LENGTH_MAX ? `must have at most ${NAME_LENGTH_MAX} characters` : checkDnsLabel(text);
  return problem ? refuseFlag(problem) : text;
}
