import {
  carryOutUndo,
  differenceOf,
  planUndo,
  type StepOutcome,
  UndoError,
  type UndoPlan,
  type UndoStep,
} from "@reddwarf/client/undo";
import { UserError } from "@reddwarf/daemon";
import { confirm } from "../client-commands/confirm";
import { printData } from "../client-commands/data";
import { type Line, print, safeText, styled } from "../client-commands/terminal";
import type { HistoryFlags } from "./commands";
import { objectOf, withHistory } from "./target";
import { differenceLines, titleOf } from "./text";

interface UndoFlags extends HistoryFlags {
  readonly to?: string;
  readonly yes?: boolean;
  readonly dryRun?: boolean;
}

const WORDS = {
  create: { planned: "Bring back", done: "brought back" },
  update: { planned: "Change back", done: "changed back" },
  delete: { planned: "Delete", done: "deleted" },
};

export function undo(words: readonly string[], flags: UndoFlags): Promise<void> {
  return withHistory(flags, async (cluster) => {
    const { transport } = cluster.client;
    const { resource, ref } = await objectOf(words, cluster);
    const plan = await planUndo(transport, resource, ref, flags).catch((error: unknown) => {
      throw error instanceof UndoError ? new UserError(safeText(error.message)) : error;
    });
    // With -o, standard output is for the data alone.
    const forPerson = flags.output ? process.stderr : process.stdout;
    print(preview(plan), forPerson);

    const isWanted = plan.steps.length > 0 && !flags.dryRun;
    if (isWanted && !flags.yes && !(await confirm()))
      throw new UserError("nothing was changed: answer y, or give --yes");
    const outcomes = isWanted ? await carryOutUndo(transport, plan) : [];
    print(outcomes.map(report), forPerson);
    if (flags.output) await printData(asData(plan, outcomes), flags.output);
    if (outcomes.some(({ refusal }) => refusal))
      throw new UserError(`not all came back. Mend the cause, and run this again with --to ${plan.revision}`);
  });
}

const nameOf = ({ resource: { kind }, ref: { name } }: UndoStep) => titleOf({ kind, name });

/** The contents of a namespace are only named, since each is new from top to bottom. */
function preview({ revision, steps: [first, ...contents], notes }: UndoPlan): Line[] {
  if (!first) return [`Nothing to undo: its content is as at revision ${revision}.`];
  return [
    styled("bold", `${WORDS[first.action].planned} ${nameOf(first)}, as at revision ${revision}:`),
    ...differenceLines(differenceOf(first.before, first.after)),
    ...(contents.length > 0 ? ["", styled("bold", "And with it:")] : []),
    ...contents.map((step) => styled("green", `+ ${nameOf(step)}`)),
    "",
    ...notes.map((note) => styled("yellow", `Note: ${note}.`)),
  ];
}

function report({ step, refusal }: StepOutcome): Line {
  return refusal
    ? styled("red", `${nameOf(step)}: ${refusal.message}`)
    : `${nameOf(step)} ${WORDS[step.action].done}`;
}

function asData({ revision, steps, notes }: UndoPlan, outcomes: readonly StepOutcome[]): object {
  const described = steps.map(({ resource: { kind }, ref, action, before, after }, index) => {
    const outcome = outcomes[index];
    return {
      kind,
      ...ref,
      action,
      before,
      after,
      done: Boolean(outcome && !outcome.refusal),
      error: outcome?.refusal?.message,
    };
  });
  return { revision, steps: described, notes };
}
