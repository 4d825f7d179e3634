import { Nodes, type Pod } from "@reddwarf/core";
import { counted } from "../model/format";
import { type Amounts, factsOf, healthOfNode, type Host, requestedBy } from "../model/node";
import { Brands, Status } from "../parts/labels";
import { Meters } from "../parts/meter";
import { TILE_PITCH_PX, Tiles } from "../parts/tiles";
import { linkToObject } from "../state/route";

/** As in styles/nodes.css: a card's height without its tiles, and the width that they can't use. */
const HEAD_PX = { withNode: 148, nameOnly: 64 };
const INSET_PX = 30;
const TILES_MAX = 256;

export interface CardContext {
  readonly usage: ReadonlyMap<string, Amounts> | undefined;
  readonly seesAllPods: boolean;
  readonly isWanted: (pod: Pod, host: Host) => boolean;
}

/** Known without drawing the card, so that those out of sight needn't be. */
export function cardHeightPx({ node, pods }: Host, widthPx: number): number {
  const across = Math.max(1, Math.floor((widthPx - INSET_PX) / TILE_PITCH_PX));
  const rows = Math.max(1, Math.ceil(Math.min(pods.length, TILES_MAX) / across));
  return (node ? HEAD_PX.withNode : HEAD_PX.nameOnly) + rows * TILE_PITCH_PX;
}

export function NodeCard({ host, usage, seesAllPods, isWanted }: CardContext & { host: Host }) {
  const { name, node, pods } = host;
  const facts = node && factsOf(node);
  return (
    <section class="card node" aria-label={`Node ${name}`}>
      <header>
        <h2>{node ? <a href={linkToObject(Nodes, { name })}>{name}</a> : name}</h2>
        <span class="faint">{counted(pods.length, "pod")}</span>
        {node && <Status health={healthOfNode(node)} />}
      </header>
      {facts && (
        <>
          <div class="traits">
            <Brands brands={facts.brands} />
            <span class="faint">{facts.platform}</span>
          </div>
          <Meters
            load={{
              capacity: facts.allocatable,
              requested: seesAllPods ? requestedBy(pods) : undefined,
              used: usage?.get(name),
            }}
          />
        </>
      )}
      {pods.length > 0 ? (
        <Tiles
          pods={pods}
          label={`Pods on ${name}`}
          places={TILES_MAX}
          isWanted={(pod) => isWanted(pod, host)}
        />
      ) : (
        <p class="faint">No pods here</p>
      )}
    </section>
  );
}
