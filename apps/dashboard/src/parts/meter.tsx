import { formatBytes, formatCpu, formatShare } from "../model/format";
import type { Amounts } from "../model/node";

export const MEASURES = [
  { label: "CPU", field: "cpuMillis", format: formatCpu },
  { label: "Memory", field: "memoryBytes", format: formatBytes },
] as const;

export type Measure = (typeof MEASURES)[number];

/** Either figure may be unknown: use has no past, and requests take the right to see every pod. */
export interface Load {
  readonly capacity: Amounts;
  readonly requested?: Amounts;
  readonly used?: Amounts;
}

const NEARLY_FULL = 0.9;

export function describeLoad({ field, format }: Measure, { capacity, requested, used }: Load): string {
  const parts = [used && `${format(used[field])} used`, requested && `${format(requested[field])} requested`];
  return [...parts, `${format(capacity[field])} in all`].filter(Boolean).join(", ");
}

/** A pale bar for what is requested, and a solid one for what is used. */
export function Bar({ measure, load }: { measure: Measure; load: Load }) {
  const [capacity, requested, used] = [load.capacity, load.requested, load.used].map(
    (each) => each?.[measure.field],
  );
  const fill = (kind: string, amount = 0) => {
    const share = capacity ? amount / capacity : 0;
    return (
      <span
        class={share > NEARLY_FULL ? `${kind} full` : kind}
        style={{ width: `${100 * Math.min(share, 1)}%` }}
      />
    );
  };
  const words = describeLoad(measure, load);
  return (
    <span class="bar" role="img" aria-label={`${measure.label}: ${words}`} title={words}>
      {fill("requested", requested)}
      {fill("used", used)}
    </span>
  );
}

export function Meters({ load }: { load: Load }) {
  const lead = load.used ?? load.requested;
  return (
    <div class="meters">
      {MEASURES.map((measure) => (
        <>
          <span>{measure.label}</span>
          <Bar measure={measure} load={load} />
          <span title={load.used ? "Used" : "Requested"}>
            {lead && <b>{formatShare(lead[measure.field], load.capacity[measure.field])} </b>}
            of {measure.format(load.capacity[measure.field])}
          </span>
        </>
      ))}
    </div>
  );
}
