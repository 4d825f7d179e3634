import { options, type VNode } from "preact";
import { withVisibleControls } from "../model/format";

/** Preact never reads text as markup. This does the like for escapes, in all text, so no component can forget. */
export function showHiddenCharacters(): void {
  const next = options.vnode?.bind(options);
  options.vnode = (vnode) => {
    // A text node has its text for props.
    const node = vnode as Omit<VNode, "props"> & { props: unknown };
    if (typeof node.props === "string") node.props = withVisibleControls(node.props);
    next?.(vnode);
  };
}
