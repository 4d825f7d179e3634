import { resourcePath } from "@reddwarf/client";
import type { ApiObject } from "@reddwarf/core";
import { printData } from "../client-commands/data";
import { table } from "../client-commands/table";
import { print } from "../client-commands/terminal";
import type { HistoryFlags } from "./commands";
import { targetOf, withHistory } from "./target";

interface GetFlags extends HistoryFlags {
  readonly at: string;
  readonly allNamespaces?: boolean;
  readonly selector?: string;
}

interface Table {
  readonly columnDefinitions: readonly { readonly name: string; readonly priority: number }[];
  readonly rows?: readonly {
    readonly cells: readonly (string | number | boolean | null)[];
    readonly object: ApiObject;
  }[];
}

const AS_TABLE = "application/json;as=Table;g=meta.k8s.io;v=v1";

export function get(words: readonly string[], flags: GetFlags): Promise<void> {
  return withHistory(flags, async (cluster) => {
    const { at, reveal, selector: labelSelector, output } = flags;
    const { resource, namespace, name } = await targetOf(words, cluster);
    const isEverywhere = flags.allNamespaces && resource.namespaced && name === undefined;
    const path = resourcePath(resource, isEverywhere ? {} : { namespace, name }, {
      at,
      reveal,
      labelSelector,
    });
    const answer = await cluster.client.transport.read(path, output ? undefined : AS_TABLE);
    if (output) return printData(withoutManagers(answer as ApiObject), output);

    const { columnDefinitions, rows = [] } = answer as Table;
    if (rows.length === 0) {
      print([`There were no ${resource.plural} then.`], process.stderr);
      return;
    }
    const shown = [...columnDefinitions.entries()].filter(([, { priority }]) => !priority);
    const header = shown.map(([, column]) => column.name.toUpperCase());
    const lines = rows.map(({ cells, object }) => [
      ...(isEverywhere ? [object.metadata.namespace ?? ""] : []),
      ...shown.map(([index]) => String(cells[index] ?? "")),
    ]);
    print(table(isEverywhere ? ["NAMESPACE", ...header] : header, lines));
  });
}

/** As kubectl prints objects. */
function withoutManagers(answer: ApiObject & { items?: ApiObject[] }): object {
  for (const { metadata } of answer.items ?? [answer]) delete metadata.managedFields;
  return answer;
}
