import { isConditionTrue, type Node, type Pod } from "@reddwarf/core";
import type { ComponentChildren } from "preact";
import { formatCount, formatShare } from "../model/format";
import { type Amounts, factsOf, requestedBy, totalOf } from "../model/node";
import { healthOfPod, POD_STATES, type PodState } from "../model/pod";
import { Bar, type Load, type Measure, MEASURES } from "../parts/meter";
import { adjust, filter } from "../state/route";

interface Props {
  readonly nodes: readonly Node[];
  /** Those of the chosen namespace. */
  readonly pods: readonly Pod[];
  readonly allPods: readonly Pod[] | undefined;
  readonly usage: ReadonlyMap<string, Amounts> | undefined;
}

/** The whole cluster in four figures. They are also the key to the colours and bars below. */
export function Summary({ nodes, pods, allPods, usage }: Props) {
  const readyCount = nodes.filter(({ status }) => isConditionTrue(status.conditions, "Ready")).length;
  const load = {
    capacity: totalOf(nodes.map((node) => factsOf(node).allocatable)),
    requested: allPods && requestedBy(allPods),
    used: usage?.size ? totalOf([...usage.values()]) : undefined,
  };
  return (
    <section class="card summary" aria-label="Summary">
      {nodes.length > 0 && (
        <Figure title="Nodes" value={formatCount(nodes.length)}>
          <div class="key">
            <span class="status good">{formatCount(readyCount)} ready</span>
            {readyCount < nodes.length && (
              <span class="status bad">{formatCount(nodes.length - readyCount)} not ready</span>
            )}
          </div>
        </Figure>
      )}
      <PodFigure pods={pods} />
      {nodes.length > 0 && MEASURES.map((measure) => <LoadFigure measure={measure} load={load} />)}
    </section>
  );
}

function Figure({ title, value, children }: { title: string; value: string; children: ComponentChildren }) {
  return (
    <div class={`figure of-${title.toLowerCase()}`}>
      <h2>{title}</h2>
      <strong>{value}</strong>
      {children}
    </div>
  );
}

function PodFigure({ pods }: { pods: readonly Pod[] }) {
  const byState = Map.groupBy(pods, (pod) => healthOfPod(pod).state);
  const present = (Object.keys(POD_STATES) as PodState[]).flatMap((state) => {
    const count = byState.get(state)?.length;
    return count ? { state, count, tone: POD_STATES[state].tone } : [];
  });
  return (
    <Figure title="Pods" value={formatCount(pods.length)}>
      <span class="bar stacked" aria-hidden="true">
        {present.map(({ state, count, tone }) => (
          <span key={state} class={tone} style={{ flexGrow: count }} />
        ))}
      </span>
      <div class="key">
        {present.map(({ state, count, tone }) => (
          <button
            key={state}
            aria-pressed={filter.value === state}
            onClick={() => adjust({ filter: filter.value === state ? undefined : state })}
          >
            <i class={`tile ${tone} ${state}`} />
            {formatCount(count)} {state}
          </button>
        ))}
      </div>
    </Figure>
  );
}

function LoadFigure({ measure, load }: { measure: Measure; load: Load }) {
  const capacity = load.capacity[measure.field];
  return (
    <Figure title={measure.label} value={measure.format(capacity)}>
      <Bar measure={measure} load={load} />
      <div class="key">
        {(["used", "requested"] as const).map(
          (part) =>
            load[part] && (
              <span>
                <i class={`swatch ${part}`} />
                {formatShare(load[part][measure.field], capacity)} {part}
              </span>
            ),
        )}
      </div>
    </Figure>
  );
}
