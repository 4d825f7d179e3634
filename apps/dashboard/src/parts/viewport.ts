// Long lists draw only what is on the screen.
import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { type VisibleRange, visibleRange } from "../model/visible-range";

/** The position is rounded to this, so most scroll events draw nothing, and Tab always finds a next row. */
const STRIDE_PX = 200;

export function useVisibleRange(list: RefObject<HTMLElement>, heights: readonly number[]): VisibleRange {
  const scrolledPx = useMeasure(list, (box) => STRIDE_PX * Math.floor(-box.top / STRIDE_PX));
  return visibleRange(heights, scrolledPx - STRIDE_PX, scrolledPx + innerHeight + 2 * STRIDE_PX);
}

/** Keeps a figure of an element's box up to date. */
export function useMeasure(element: RefObject<HTMLElement>, figureOf: (box: DOMRect) => number): number {
  const [figure, setFigure] = useState(0);
  useLayoutEffect(() => {
    const { current } = element;
    if (!current) return;
    const measure = () => setFigure(figureOf(current.getBoundingClientRect()));
    const observer = new ResizeObserver(measure);
    observer.observe(current);
    addEventListener("scroll", measure, true);
    measure();
    return () => {
      observer.disconnect();
      removeEventListener("scroll", measure, true);
    };
  }, []);
  return figure;
}
