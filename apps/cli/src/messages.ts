// What `up` tells the person at the terminal.
import { join } from "node:path";
import { REDDWARF_VERSION } from "@reddwarf/core";

export interface StartedCluster {
  readonly dataDir: string;
  readonly url: string;
  readonly node?: { readonly nodeName: string; readonly runtime: string; readonly brands: readonly string[] };
}

const CAUTIONS: Readonly<Record<string, string>> = {
  process: "Its pods are plain processes with no isolation and no limits. Run as root to get containers.",
  simulated: "Its pods are simulated: nothing really runs.",
};

export function welcome({ dataDir, url, node }: StartedCluster): string {
  const aboutNode = node
    ? [
        `The node ${node.nodeName} has the runtime ${node.runtime} and the brands ${node.brands.join(", ")}.`,
        CAUTIONS[node.runtime] ?? [],
      ]
    : [
        "It has no node. Add one with:",
        "",
        `  ${ownCommand()} agent --data-dir ${forShell(dataDir)} --kubeconfig ${forShell(join(dataDir, "agent.kubeconfig"))}`,
      ];
  return [
    `Reddwarf ${REDDWARF_VERSION} is up at ${url}`,
    ...aboutNode.flat(),
    "",
    "Use it from another terminal:",
    "",
    `  export KUBECONFIG=${forShell(join(dataDir, "kubeconfig"))}`,
    "  kubectl run first --image reddwarf.io/host -- sh -c 'echo it runs; sleep 3600'",
    "  kubectl get pods",
    "  kubectl logs first",
    "",
    `Ctrl-C stops Reddwarf${node ? " and leaves its pods running" : ""}.`,
  ].join("\n");
}

export function farewell(
  { dataDir, node }: StartedCluster,
  { isTakenDown }: { isTakenDown: boolean },
): string {
  const stopped = `Reddwarf has stopped. Its data is kept in ${dataDir}.`;
  if (!node || isTakenDown) return stopped;
  return `${stopped}\nIts pods keep running. To stop them too: ${ownCommand()} down --data-dir ${forShell(dataDir)}`;
}

/** How this program was called, which in a checkout is by its path. */
export function ownCommand(): string {
  const [, path = ""] = process.argv;
  return path.endsWith(".js") ? forShell(path) : "reddwarf";
}

export function forShell(text: string): string {
  return /^[\w./@:+-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
