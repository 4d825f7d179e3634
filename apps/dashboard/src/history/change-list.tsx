import { type Change, keyOf } from "@reddwarf/core";
import { useState } from "preact/hooks";
import { formatDay } from "../model/format";
import { matcherFor } from "../model/selectors";
import { Awaited, Blank } from "../parts/notices";
import { type ChangeQuery, readChangePage } from "../state/changes";
import { ChangeEntry } from "./change-entry";

/** Changes, newest first and a page at a time. */
export function ChangeList({ query, filter = "" }: { query: ChangeQuery; filter?: string }) {
  /** The `before` of each page that was turned to. */
  const [trail, setTrail] = useState<readonly string[]>([]);
  const matches = matcherFor(filter);
  return (
    <Awaited loaded={readChangePage({ ...query, before: trail.at(-1) })}>
      {({ items, older }) => {
        const found = items.filter((change) => matches(wordsOf(change)));
        const days = [...Map.groupBy(found, ({ time }) => formatDay(time))];
        return (
          <>
            {days.map(([day, changes]) => (
              <section key={day} class="section" aria-label={day}>
                <h3>{day}</h3>
                <ol class="card changes">
                  {changes.map((change) => (
                    <ChangeEntry key={change.revision} change={change} />
                  ))}
                </ol>
              </section>
            ))}
            {found.length === 0 && (
              <Blank
                icon="timeline"
                title={filter ? `No change on this page matches “${filter}”` : "No changes"}
              >
                {!filter &&
                  "What is changed from now on appears here, with its author, its difference and a way to undo it."}
              </Blank>
            )}
            <div class="actions">
              {trail.length > 0 && (
                <button onClick={() => setTrail(trail.slice(0, -1))}>Newer changes</button>
              )}
              {older && <button onClick={() => setTrail([...trail, older])}>Older changes</button>}
            </div>
          </>
        );
      }}
    </Awaited>
  );
}

const wordsOf = (change: Change) =>
  [change.kind, keyOf(change), change.action, change.user, change.summary].join(" ");
