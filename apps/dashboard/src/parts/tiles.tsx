import { signal } from "@preact/signals";
import { keyOf, type Pod, Pods } from "@reddwarf/core";
import { useEffect, useState } from "preact/hooks";
import { compareNames, formatCount } from "../model/format";
import { healthOfPod, worstFirst } from "../model/pod";
import { formatSubject } from "../model/route";
import { linkToObject, shown } from "../state/route";
import { Status } from "./labels";

/** As in styles/tiles.css: a tile and its gap, and how many places the count of those left out takes. */
export const TILE_PITCH_PX = 22;
const OVERFLOW_PLACES = 3;

const STEPS: Readonly<Record<string, ((across: number) => number) | undefined>> = {
  ArrowLeft: () => -1,
  ArrowRight: () => 1,
  ArrowUp: (across) => -across,
  ArrowDown: (across) => across,
  Home: () => -Infinity,
  End: () => Infinity,
};

const pointedAt = signal<{ pod: Pod; tile: HTMLElement }>();
const pointAway = () => (pointedAt.value = undefined);

interface Props {
  readonly pods: readonly Pod[];
  readonly label: string;
  /** How many there is room for. Beyond that, those in the worst state are kept. */
  readonly places: number;
  readonly isWanted?: (pod: Pod) => boolean;
}

/** Pods as coloured squares. They are one stop for Tab, and the arrow keys move among them. */
export function Tiles({ pods, label, places, isWanted = () => true }: Props) {
  const [lastFocused, setLastFocused] = useState(0);
  const ranked = () => [...worstFirst(pods.filter(isWanted)), ...pods.filter((pod) => !isWanted(pod))];
  const kept = pods.length > places ? ranked().slice(0, places - OVERFLOW_PLACES) : [...pods];
  kept.sort((a, b) => compareNames(keyOf(a.metadata), keyOf(b.metadata)));
  return (
    <div class="tiles" role="toolbar" aria-label={label} onKeyDown={moveFocus}>
      {kept.map((pod, at) => {
        const { state, tone, label } = healthOfPod(pod);
        const point = ({ target }: Event) => (pointedAt.value = { pod, tile: target as HTMLElement });
        return (
          <a
            key={pod.metadata.uid}
            class={`tile ${tone} ${state}${isWanted(pod) ? "" : " dimmed"}`}
            href={linkToObject(Pods, pod.metadata)}
            aria-label={`${keyOf(pod.metadata)}: ${label}`}
            aria-current={shown.value === formatSubject(Pods.plural, pod.metadata)}
            tabIndex={at === Math.min(lastFocused, kept.length - 1) ? 0 : -1}
            onMouseEnter={point}
            onMouseLeave={pointAway}
            onBlur={pointAway}
            onFocus={(event) => {
              setLastFocused(at);
              if (event.currentTarget.matches(":focus-visible")) point(event);
            }}
          />
        );
      })}
      {kept.length < pods.length && <span class="overflow">+{formatCount(pods.length - kept.length)}</span>}
    </div>
  );
}

function moveFocus(event: KeyboardEvent): void {
  const step = STEPS[event.key];
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  const tiles = [...(event.currentTarget as HTMLElement).querySelectorAll("a")];
  const across = tiles.filter(({ offsetTop }) => offsetTop === tiles[0]?.offsetTop).length;
  const next = tiles.indexOf(event.target as HTMLAnchorElement) + step(across);
  tiles[Math.max(0, Math.min(next, tiles.length - 1))]?.focus();
}

/** One for the whole page. It repeats the tile's own name, so a screen reader skips it. */
export function TileTip() {
  useEffect(() => {
    addEventListener("scroll", pointAway, true);
    // A tile that goes away under the pointer sends no event.
    const sweeper = setInterval(() => pointedAt.peek()?.tile.isConnected || pointAway(), 500);
    return () => {
      removeEventListener("scroll", pointAway, true);
      clearInterval(sweeper);
    };
  }, []);
  if (!pointedAt.value) return null;
  const { pod, tile } = pointedAt.value;
  const { left, right, top } = tile.getBoundingClientRect();
  const side = left < innerWidth / 2 ? { left: left - 8 } : { right: innerWidth - right - 8 };
  return (
    <div class="tip" aria-hidden="true" style={{ ...side, bottom: innerHeight - top + 8 }}>
      <strong>{pod.metadata.name}</strong>
      <span>
        <Status health={healthOfPod(pod)} /> in {pod.metadata.namespace}
      </span>
    </div>
  );
}
