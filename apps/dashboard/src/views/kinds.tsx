import type { ServedResource } from "@reddwarf/client";
import { qualifiedName } from "@reddwarf/core";
import { titleOfKind } from "../model/format";
import { matcherFor } from "../model/selectors";
import { Awaited, NoneFound } from "../parts/notices";
import { readKinds } from "../state/objects";
import { filter, linkToPage } from "../state/route";

export function KindsView() {
  return <Awaited loaded={readKinds()}>{(kinds) => <Groups kinds={kinds} />}</Awaited>;
}

function Groups({ kinds }: { kinds: readonly ServedResource[] }) {
  const matches = matcherFor(filter.value);
  const found = kinds.filter(
    (each) =>
      each.verbs.includes("list") && matches([each.kind, qualifiedName(each), each.shortNames].join(" ")),
  );
  if (found.length === 0) return <NoneFound what="kinds" isNamespaced={false} />;
  const groups = [...Map.groupBy(found, ({ group }) => group)];
  groups.sort(([a], [b]) => rankOf(a) - rankOf(b) || a.localeCompare(b));
  return (
    <div class="kind-groups">
      {groups.map(([group, members]) => (
        <section key={group} class="card" aria-label={group || "core"}>
          <h2>{group || "core"}</h2>
          {members.map((kind) => (
            <a key={kind.plural} href={linkToPage(`kinds/${qualifiedName(kind)}`)}>
              {titleOfKind(kind)}
            </a>
          ))}
        </section>
      ))}
    </div>
  );
}

/** The everyday groups, then the cluster's own, and last Kubernetes' machinery. */
const rankOf = (group: string) => (group.endsWith(".k8s.io") ? 2 : Number(group.includes(".")));
