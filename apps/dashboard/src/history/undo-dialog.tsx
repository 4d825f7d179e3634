import { signal } from "@preact/signals";
import { carryOutUndo, changesOf, planUndo, type StepOutcome, type UndoPlan } from "@reddwarf/client/undo";
import { type Change, isConflict, keyOf, type Resource } from "@reddwarf/core";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { api } from "../api/http";
import { formatMoment } from "../model/format";
import { Awaited, Callout } from "../parts/notices";
import { kindNamed } from "../state/objects";
import { adjust } from "../state/route";
import { type Loaded, once, read } from "../state/source";
import { Difference } from "./difference";

const WORDS = {
  create: { order: "Bring it back", done: "was brought back" },
  update: { order: "Change it back", done: "was changed back" },
  delete: { order: "Delete it", done: "was deleted" },
};

const offered = signal<Change>();
/** A plan is of the moment at which it was made, so none is ever shown twice. */
const planNumber = signal(0);

export function offerUndo(change: Change): void {
  planNumber.value++;
  offered.value = change;
}

export function UndoDialog() {
  const dialog = useRef<HTMLDialogElement>(null);
  const change = offered.value;
  useLayoutEffect(() => dialog.current?.showModal(), [change]);
  if (!change) return null;
  const kind = kindNamed(change.resource);
  const resource = kind.value;
  const plan = resource
    ? read(
        ["undo", planNumber.value],
        once(() => planFor(resource, change)),
      )
    : { error: kind.error };
  return (
    <dialog ref={dialog} aria-labelledby="undo-title" onClose={() => (offered.value = undefined)}>
      <h2 id="undo-title">
        Undo: {change.kind} {keyOf(change)}
      </h2>
      <p class="faint">
        Back to before {change.user} {change.summary === "deletion requested" ? "deleted" : change.action} it
        on {formatMoment(change.time)}. Later changes to it go too.
      </p>
      <Proposal key={planNumber.value} plan={plan} close={() => dialog.current?.close()} />
    </dialog>
  );
}

function Proposal({ plan, close }: { plan: Loaded<UndoPlan>; close: () => void }) {
  const [result, setResult] = useState<Loaded<StepOutcome[]>>();
  const closer = useRef<HTMLButtonElement>(null);
  // The button that had the focus may just have gone.
  useLayoutEffect(() => closer.current?.focus(), [result]);
  const [first] = plan.value?.steps ?? [];

  async function carryOut() {
    setResult({});
    try {
      setResult({ value: await carryOutUndo(api, { steps: plan.value?.steps ?? [] }) });
      adjust({ at: undefined });
    } catch (error) {
      setResult({ error: error as Error });
    }
  }

  return (
    <>
      <div class="proposal">
        {result?.value ? (
          <Outcomes outcomes={result.value} />
        ) : (
          <Awaited loaded={plan}>{(value) => <Preview plan={value} />}</Awaited>
        )}
      </div>
      {result?.error && <Callout tone="bad">{result.error.message}</Callout>}
      <div class="actions">
        <button ref={closer} onClick={close}>
          {first && !result?.value ? "Cancel" : "Close"}
        </button>
        {isConflict(result?.error) ? (
          <button class="primary" onClick={() => planNumber.value++}>
            Look again
          </button>
        ) : (
          first &&
          !result?.value && (
            <button
              class={first.action === "delete" ? "primary bad" : "primary"}
              disabled={result && !result.error}
              onClick={() => void carryOut()}
            >
              {WORDS[first.action].order}
            </button>
          )
        )}
      </div>
    </>
  );
}

function Preview({ plan: { steps, notes } }: { plan: UndoPlan }) {
  const [first, ...contents] = steps;
  if (!first)
    return <Callout tone="idle">There is nothing to undo: its content is already as it was then.</Callout>;
  return (
    <>
      <Difference before={first.before} after={first.after} />
      {contents.length > 0 && (
        <p>And with it: {contents.map(({ resource, ref }) => `${resource.kind} ${ref.name}`).join(", ")}.</p>
      )}
      {notes.map((note) => (
        <Callout tone="warn">{note}.</Callout>
      ))}
    </>
  );
}

function Outcomes({ outcomes }: { outcomes: readonly StepOutcome[] }) {
  return outcomes.map(({ step: { resource, ref, action }, refusal }) => (
    <Callout tone={refusal ? "bad" : "good"}>
      {resource.kind} {ref.name} {refusal ? `was refused: ${refusal.message}` : `${WORDS[action].done}.`}
    </Callout>
  ));
}

/** A deletion may take several writes, and the one to go back before is the first. */
async function planFor(resource: Resource, change: Change): Promise<UndoPlan> {
  const ref = { namespace: change.namespace, name: change.name };
  const query = { resource: change.resource, ...ref, objects: true, until: change.time };
  let start = Number(change.revision);
  if (change.action === "deleted")
    for await (const { revision, before } of changesOf(api, query)) {
      if (Number(revision) > start) continue;
      start = Number(revision);
      if (!before?.metadata.deletionTimestamp) break;
    }
  return planUndo(api, resource, ref, { to: String(start - 1) });
}
