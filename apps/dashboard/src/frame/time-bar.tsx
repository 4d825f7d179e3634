import type { Change } from "@reddwarf/core";
import { useRef, useState } from "preact/hooks";
import { isReconnecting } from "../api/watch-socket";
import { formatMoment, formatSpan } from "../model/format";
import { SLIDER_STEPS, TimeScale } from "../model/time-scale";
import { IconButton } from "../parts/icon";
import { Status } from "../parts/labels";
import { readChangePage } from "../state/changes";
import { nowMs } from "../state/clock";
import { adjust, moment } from "../state/route";

/** How long the thumb must rest before the cluster of that time is fetched. */
const SETTLE_MS = 120;

const travelTo = (timeMs: number | undefined) =>
  adjust({ at: timeMs === undefined ? undefined : new Date(timeMs).toISOString() });

/** The slider that moves the whole page through the cluster's history, with a mark for each change by a person. */
export function TimeBar() {
  const { value: changes, error } = readChangePage({ people: true });
  const [dragged, setDragged] = useState<{ timeMs?: number }>();
  const settling = useRef<ReturnType<typeof setTimeout>>();
  const timeMs = dragged ? dragged.timeMs : moment.value ? Date.parse(moment.value) : undefined;
  const startMs = Date.parse(changes?.keptSince ?? "");
  const scale = new TimeScale(startMs, nowMs.value);

  function slideTo(step: number) {
    const wantedMs = step < SLIDER_STEPS ? Math.max(scale.timeAt(step / SLIDER_STEPS), startMs) : undefined;
    setDragged({ timeMs: wantedMs });
    clearTimeout(settling.current);
    settling.current = setTimeout(() => {
      travelTo(wantedMs);
      setDragged(undefined);
    }, SETTLE_MS);
  }

  return (
    <footer class="time-bar">
      {changes ? (
        <>
          <Steps changes={changes.items} timeMs={timeMs} />
          <span class="reach" title={`History goes back to ${formatMoment(startMs)}`}>
            {formatSpan(nowMs.value - startMs)} ago
          </span>
          <div class="slider">
            <div class="marks" aria-hidden="true">
              {changes.items.map(({ revision, time, action }) => (
                <i
                  key={revision}
                  class={action}
                  style={{ left: `${100 * scale.shareOf(Date.parse(time))}%` }}
                />
              ))}
            </div>
            <input
              type="range"
              aria-label="Time"
              aria-valuetext={timeMs === undefined ? "Now" : formatMoment(timeMs)}
              max={SLIDER_STEPS}
              value={
                timeMs === undefined
                  ? SLIDER_STEPS
                  : Math.min(Math.round(SLIDER_STEPS * scale.shareOf(timeMs)), SLIDER_STEPS - 1)
              }
              onInput={({ currentTarget }) => slideTo(currentTarget.valueAsNumber)}
            />
          </div>
        </>
      ) : (
        <span class="slider">{error?.message}</span>
      )}
      <Reading timeMs={timeMs} />
    </footer>
  );
}

/** Back to just before the last change, or on to just after the next. */
function Steps({ changes, timeMs = Infinity }: { changes: readonly Change[]; timeMs?: number }) {
  const times = changes.map(({ time }) => Date.parse(time));
  const earlier = times.find((each) => each <= timeMs);
  const later = times.findLast((each) => each > timeMs);
  return (
    <>
      <IconButton
        icon="left"
        label="Go to before the previous change"
        disabled={earlier === undefined}
        onClick={() => travelTo(earlier && earlier - 1)}
      />
      <IconButton
        icon="right"
        label="Go to after the next change"
        disabled={timeMs === Infinity}
        onClick={() => travelTo(later)}
      />
    </>
  );
}

function Reading({ timeMs }: { timeMs: number | undefined }) {
  if (timeMs !== undefined)
    return (
      <div class="reading">
        <span class="then">{formatMoment(timeMs)}</span>
        <button class="primary" onClick={() => travelTo(undefined)}>
          Back to now
        </button>
      </div>
    );
  return (
    <div class="reading" role="status">
      {isReconnecting.value && <span>This may be out of date.</span>}
      <Status
        health={
          isReconnecting.value ? { tone: "warn", label: "Reconnecting" } : { tone: "good", label: "Live" }
        }
      />
    </div>
  );
}
