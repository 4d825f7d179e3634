import { isPodFinished, type Node, type Pod } from "@reddwarf/core";
import { oldestFirst } from "../shared/order";
import { type Fit, nodeOf } from "./placement";

/** A node, as one DaemonSet sees it. */
export interface Post {
  readonly node: string;
  readonly fit: Fit;
  /** The one that is most worth keeping comes first. */
  readonly pods: Pod[];
}

export function postsOf(nodes: readonly Node[], fitOf: (node: Node) => Fit, pods: readonly Pod[]): Post[] {
  const posts = new Map<string, Post>(
    nodes.map((node) => [node.metadata.name, { node: node.metadata.name, fit: fitOf(node), pods: [] }]),
  );
  for (const pod of pods) {
    const node = nodeOf(pod);
    // Only a finalizer can still hold such a pod, and it takes no room.
    if (!node || (pod.metadata.deletionTimestamp && isPodFinished(pod))) continue;
    // What is bound to a node that is gone is left to the clean-up, which gives the node time to register.
    if (!posts.has(node) && !pod.spec.nodeName) posts.set(node, { node, fit: "unwanted", pods: [] });
    posts.get(node)?.pods.push(pod);
  }
  const isUnbound = (pod: Pod) => Number(!pod.spec.nodeName);
  for (const post of posts.values())
    post.pods.sort((a, b) => isUnbound(a) - isUnbound(b) || oldestFirst(a, b));
  return [...posts.values()];
}
