import { useState } from "preact/hooks";
import { ChangeList } from "../history/change-list";
import { filter, namespace } from "../state/route";

export function TimelineView() {
  const [people, setPeople] = useState(true);
  return (
    <div class="timeline">
      <div class="choice" role="group" aria-label="Whose changes">
        <button aria-pressed={people} onClick={() => setPeople(true)}>
          By people
        </button>
        <button aria-pressed={!people} onClick={() => setPeople(false)}>
          Controllers too
        </button>
      </div>
      <ChangeList key={people} query={{ people, namespace: namespace.value }} filter={filter.value} />
    </div>
  );
}
