import type { FunctionComponent } from "preact";
import { titleOfKind } from "../model/format";
import { Blank } from "../parts/notices";
import { kindNamed } from "../state/objects";
import type { Viewer } from "../state/viewer";
import { KindTable } from "./kind-table";
import { KindsView } from "./kinds";
import { NodesView } from "./nodes";
import { TimelineView } from "./timeline";
import { WorkloadsView } from "./workloads";

export const VIEWS = [
  { name: "nodes", title: "Nodes", View: NodesView },
  { name: "workloads", title: "Workloads", View: WorkloadsView },
  { name: "timeline", title: "Timeline", View: TimelineView },
  { name: "kinds", title: "All kinds", View: KindsView },
] as const;

const Lost = () => <Blank title="There is no such page">The views are listed at the side.</Blank>;

export function viewFor(page: string): { title: string; View: FunctionComponent<{ viewer: Viewer }> } {
  if (page.startsWith("kinds/")) return { title: pluralOf(page.slice("kinds/".length)), View: KindTable };
  return VIEWS.find(({ name }) => name === page) ?? { title: "Not found", View: Lost };
}

function pluralOf(resource: string): string {
  const kind = kindNamed(resource).value;
  return kind ? titleOfKind(kind) : resource;
}
