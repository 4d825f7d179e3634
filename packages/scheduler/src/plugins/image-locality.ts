import type { NodeInfo } from "../snapshot/snapshot";
import type { Plugin } from "./plugin";

const MIB = 2 ** 20;
/** A pull of less than this isn't worth going anywhere for. */
const BYTES_MIN = 23 * MIB;
const BYTES_PER_IMAGE_MAX = 1000 * MIB;

/** Prefers nodes that have the pod's images already. */
export const imageLocality: Plugin = {
  name: "ImageLocality",

  clusterScoreFor({ images }, { nodes, nodesByImage }) {
    if (nodesByImage.isEmpty) return undefined;
    const present = images.map(withTag).filter((image) => nodesByImage.get(image).size > 0);
    if (present.length === 0) return undefined;
    const span = BYTES_PER_IMAGE_MAX * images.length - BYTES_MIN;
    const savings = present.map((image) => {
      const holders = nodesByImage.get(image);
      const [first] = holders;
      const size = first?.images.find(({ names }) => names?.includes(image))?.sizeBytes ?? 0;
      // A rare image counts for less, or its few nodes would draw every pod.
      return { holders, bytes: (size * holders.size) / nodes.length };
    });
    const scoreOf = (has: (holders: ReadonlySet<NodeInfo>) => boolean) => {
      const saved = savings.reduce((sum, { holders, bytes }) => (has(holders) ? sum + bytes : sum), 0);
      return Math.min(1, Math.max(0, (saved - BYTES_MIN) / span));
    };
    return { score: (node) => scoreOf((holders) => holders.has(node)), ceiling: scoreOf(() => true) };
  },
};

function withTag(image: string): string {
  return image.lastIndexOf(":") > image.lastIndexOf("/") ? image : `${image}:latest`;
}
