export interface Bar {
  readonly title: string;
  /** Above 1 where Reddwarf is better. */
  readonly ratio: number;
  readonly ours: string;
  readonly theirs: string;
}

/** An image can't know the colour of its page, so each of these has contrast on white and on near black. */
const INK = "#737a84";
const RED = "#e0453f";

const WIDTH = 820;
const ROW = 28;
const TOP = 60;
const BARS = { left: 210, width: 360 };
const OURS_RIGHT = 715;

export const times = (ratio: number) => `${ratio.toFixed(ratio < 1 ? 2 : 1)}×`;

/** Horizontal bars on one linear scale from zero, with a line where Kubernetes stands. */
export function drawChart(bars: readonly Bar[]): string {
  const unit = BARS.width / Math.max(1, ...bars.map(({ ratio }) => ratio));
  const xOf = (ratio: number) => Math.round(BARS.left + unit * ratio);
  const height = TOP + ROW * bars.length + 8;
  const text = (x: number, y: number, anchor: string, words: string, more = "") =>
    `<text x="${x}" y="${y}" text-anchor="${anchor}"${more}>${words}</text>`;
  const bold = ' font-weight="600"';

  const rows = bars.flatMap(({ title, ratio, ours, theirs }, index) => {
    const y = TOP + ROW * index;
    return [
      text(BARS.left - 12, y + 14, "end", title),
      `<rect x="${BARS.left}" y="${y}" width="${xOf(ratio) - BARS.left}" height="18" rx="2" fill="${ratio < 1 ? INK : RED}"/>`,
      text(xOf(Math.max(ratio, 1)) + 7, y + 14, "start", times(ratio), bold),
      text(OURS_RIGHT, y + 14, "end", ours),
      text(WIDTH - 8, y + 14, "end", theirs),
    ];
  });
  const heading = "How many times faster or smaller than Kubernetes";
  const parts = [
    `<title>${heading}</title>`,
    text(BARS.left, 20, "start", heading, `${bold} font-size="16"`),
    text(xOf(1), TOP - 14, "middle", "1×"),
    text(OURS_RIGHT, TOP - 14, "end", "Reddwarf", bold),
    text(WIDTH - 8, TOP - 14, "end", "Kubernetes", bold),
    ...rows,
    `<path d="M${xOf(1)} ${TOP - 8}V${height - 10}" stroke="${INK}" stroke-dasharray="3 3"/>`,
  ];
  const style = `font-family="system-ui, sans-serif" font-size="13" fill="${INK}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" ${style}>\n  ${parts.join("\n  ")}\n</svg>\n`;
}
