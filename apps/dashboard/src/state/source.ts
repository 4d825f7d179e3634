// All that the page reads from the server is a source. One runs while some component reads it, and is shared by key.
import { type ReadonlySignal, signal } from "@preact/signals";
import { isRefusal } from "../api/http";
import { pause } from "../api/pause";

/** With neither a value nor an error, it is still loading. */
export interface Loaded<T> {
  readonly value?: T;
  readonly error?: Error;
}

export interface Outlet<T> {
  readonly stop: AbortSignal;
  readonly put: (value: T) => void;
  /** The last value stays through an outage, but not past a refusal. */
  readonly fail: (error: unknown) => void;
}

export type Producer<T> = (outlet: Outlet<T>) => Promise<void>;

const sources = new Map<string, ReadonlySignal<Loaded<unknown>>>();

/** The key must name all that `produce` depends on. It runs on for `lingerMs` after its last reader has left. */
export function read<T>(key: readonly unknown[], produce: Producer<T>, lingerMs = 0): Loaded<T> {
  const name = JSON.stringify(key);
  const source = sources.get(name) ?? sourceOf(produce, lingerMs, () => sources.delete(name));
  sources.set(name, source);
  return source.value as Loaded<T>;
}

function sourceOf<T>(produce: Producer<T>, lingerMs: number, forget: () => void): ReadonlySignal<Loaded<T>> {
  const running = new AbortController();
  let leaving: ReturnType<typeof setTimeout> | undefined;
  const state = signal<Loaded<T>>(
    {},
    {
      watched() {
        if (leaving === undefined) produce(outlet).catch(outlet.fail);
        clearTimeout(leaving);
      },
      unwatched() {
        leaving = setTimeout(() => {
          forget();
          running.abort();
        }, lingerMs);
      },
    },
  );
  const outlet: Outlet<T> = {
    stop: running.signal,
    put: (value) => (state.value = { value }),
    fail: (error) =>
      (state.value = { value: isRefusal(error) ? undefined : state.peek().value, error: error as Error }),
  };
  return state;
}

export function once<T>(load: (stop: AbortSignal) => Promise<T>): Producer<T> {
  return async ({ put, stop }) => put(await load(stop));
}

/** For what can't be watched. A tab that nobody sees asks for nothing. */
export function every<T>(periodMs: number, load: (stop: AbortSignal) => Promise<T>): Producer<T> {
  return async ({ put, fail, stop }) => {
    for (let isFirst = true; !stop.aborted; isFirst = false) {
      if (isFirst || !document.hidden) await load(stop).then(put, fail);
      await pause(periodMs, stop);
    }
  };
}

/** However often it is called, `run` runs once for each `gapMs` at most: a burst of events costs one render. */
export function batched(gapMs: number, run: () => void): () => void {
  let isDue = false;
  let lastMs = -Infinity;
  return () => {
    if (isDue) return;
    isDue = true;
    const flush = () => {
      isDue = false;
      lastMs = performance.now();
      run();
    };
    setTimeout(flush, Math.max(0, lastMs + gapMs - performance.now()));
  };
}
