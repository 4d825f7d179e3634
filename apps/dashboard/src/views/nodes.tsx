import { keyOf, type Node, Nodes, type Pod, Pods } from "@reddwarf/core";
import { useMemo, useRef } from "preact/hooks";
import { counted } from "../model/format";
import { factsOf, healthOfNode, type Host, placePods } from "../model/node";
import { healthOfPod } from "../model/pod";
import { matcherFor } from "../model/selectors";
import { Awaited, Callout, NoneFound } from "../parts/notices";
import { Tiles } from "../parts/tiles";
import { useMeasure, useVisibleRange } from "../parts/viewport";
import { useObjects } from "../state/objects";
import { filter, namespace } from "../state/route";
import { readNodeUsage } from "../state/usage";
import type { Viewer } from "../state/viewer";
import { type CardContext, cardHeightPx, NodeCard } from "./node-card";
import { Summary } from "./summary";

const CARD_PX_MIN = 320;
const GAP_PX = 16;
const UNPLACED_TILES_MAX = 96;

export function NodesView({ viewer }: { viewer: Viewer }) {
  // Every pod, for one who may see them, since all count towards what a node has left.
  const seesAllPods = !viewer.ownNamespaces;
  const pods = useObjects(Pods, { namespace: seesAllPods ? undefined : namespace.value });
  const nodes = useObjects(Nodes);
  const both = pods.value && (viewer.seesNodes ? nodes : { value: [] });
  return (
    <Awaited loaded={both ?? (pods.error && nodes.value ? nodes : { error: pods.error })}>
      {(listed) => (
        <>
          {!viewer.seesNodes && (
            <Callout tone="idle">
              You may not list nodes, so these are only the ones that your pods are on.
            </Callout>
          )}
          {pods.error && !pods.value && <Callout tone="idle">{pods.error.message}</Callout>}
          <Cluster nodes={listed} pods={pods.value ?? []} seesAllPods={seesAllPods} />
        </>
      )}
    </Awaited>
  );
}

function Cluster({ nodes, pods, seesAllPods }: { nodes: Node[]; pods: Pod[]; seesAllPods: boolean }) {
  const { hosts, unplaced } = useMemo(() => placePods(nodes, pods), [nodes, pods]);
  const usage = nodes.length > 0 ? readNodeUsage() : undefined;
  const [words, chosen] = [filter.value, namespace.value];
  const matches = matcherFor(words);
  const isChosen = (pod: Pod) => !chosen || pod.metadata.namespace === chosen;
  const isWanted = (pod: Pod, host?: Host) =>
    isChosen(pod) && (!words || matches(`${wordsOfPod(pod)} ${host ? wordsOfHost(host) : ""}`));
  const found = words
    ? hosts.filter((host) => matches(wordsOfHost(host)) || host.pods.some((pod) => isWanted(pod, host)))
    : hosts;
  const waiting = unplaced.filter((pod) => isWanted(pod) && healthOfPod(pod).state === "waiting");

  return (
    <>
      <Summary
        nodes={nodes}
        pods={pods.filter(isChosen)}
        allPods={seesAllPods ? pods : undefined}
        usage={usage}
      />
      {waiting.length > 0 && (
        <section class="card unplaced" aria-label="Waiting for a node">
          <div>
            <h2>{counted(waiting.length, "pod")} waiting for a node</h2>
            <p>Open one to see why.</p>
          </div>
          <Tiles pods={waiting} label="Waiting pods" places={UNPLACED_TILES_MAX} />
        </section>
      )}
      <Grid hosts={found} context={{ usage, seesAllPods, isWanted }} />
      {found.length === 0 && !(words && waiting.length > 0) && (
        <NoneFound what="nodes" isNamespaced={!seesAllPods}>
          A machine becomes one by running <code>reddwarf agent</code>.
        </NoneFound>
      )}
    </>
  );
}

function Grid({ hosts, context }: { hosts: readonly Host[]; context: CardContext }) {
  const grid = useRef<HTMLDivElement>(null);
  const widthPx = useMeasure(grid, ({ width }) => width) + GAP_PX;
  const across = Math.max(1, Math.floor(widthPx / (CARD_PX_MIN + GAP_PX)));
  const cardPx = widthPx / across - GAP_PX;
  const heights = Array.from({ length: Math.ceil(hosts.length / across) }, (_, row) =>
    Math.max(
      ...hosts.slice(row * across, (row + 1) * across).map((host) => cardHeightPx(host, cardPx) + GAP_PX),
    ),
  );
  const { first, end, beforePx, afterPx } = useVisibleRange(grid, heights);
  const style = {
    gridTemplateColumns: `repeat(${across}, minmax(0, 1fr))`,
    gridTemplateRows: heights
      .slice(first, end)
      .map((px) => `${px}px`)
      .join(" "),
    paddingBlock: `${beforePx}px ${afterPx}px`,
  };
  return (
    <div ref={grid} class="node-grid" style={style}>
      {hosts.slice(first * across, end * across).map((host) => (
        <NodeCard key={host.name} host={host} {...context} />
      ))}
    </div>
  );
}

function wordsOfPod(pod: Pod): string {
  const { state, label } = healthOfPod(pod);
  return `${keyOf(pod.metadata)} ${state} ${label}`;
}

function wordsOfHost({ name, node }: Host): string {
  if (!node) return name;
  const { platform, brands = [] } = factsOf(node);
  return [name, platform, ...brands, healthOfNode(node).label].join(" ");
}
