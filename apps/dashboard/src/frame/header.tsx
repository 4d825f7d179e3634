import { Namespaces } from "@reddwarf/core";
import { useEffect, useRef } from "preact/hooks";
import { Icon } from "../parts/icon";
import { readPresent } from "../state/objects";
import { adjust, filter, namespace } from "../state/route";
import type { Viewer } from "../state/viewer";

export function Header({ title, viewer }: { title: string; viewer: Viewer }) {
  return (
    <header class="header">
      <h1>{title}</h1>
      <FilterBox />
      <NamespaceChoice viewer={viewer} />
    </header>
  );
}

function FilterBox() {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focusAtSlash = (event: KeyboardEvent) => {
      if (event.key !== "/" || (event.target as Element).matches("input:not([type]), [type=search]")) return;
      event.preventDefault();
      input.current?.select();
    };
    addEventListener("keydown", focusAtSlash);
    return () => removeEventListener("keydown", focusAtSlash);
  }, []);
  return (
    <label class="filter">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label="Filter"
        aria-keyshortcuts="/"
        placeholder="Filter"
        spellcheck={false}
        value={filter.value}
        onInput={({ currentTarget }) => adjust({ filter: currentTarget.value })}
      />
      <kbd aria-hidden="true">/</kbd>
    </label>
  );
}

/** One who may not list namespaces types a name, and is offered those that were found. */
function NamespaceChoice({ viewer: { ownNamespaces, seesNamespaces } }: { viewer: Viewer }) {
  const chosen = namespace.value ?? "";
  const choose = ({ target }: Event) => adjust({ namespace: (target as HTMLInputElement).value.trim() });
  const optionsOf = (names: Iterable<string>) => [...names].map((name) => <option key={name}>{name}</option>);
  if (!seesNamespaces)
    return (
      <>
        <input
          aria-label="Namespace"
          placeholder="Namespace"
          list="namespaces"
          defaultValue={chosen}
          key={chosen}
          onChange={choose}
        />
        <datalist id="namespaces">{optionsOf(ownNamespaces ?? [])}</datalist>
      </>
    );
  const listed = readPresent(Namespaces).value?.map(({ metadata }) => metadata.name) ?? [];
  return (
    <select aria-label="Namespace" value={chosen} onChange={choose}>
      <option value="">All namespaces</option>
      {optionsOf(new Set([...listed, chosen].filter(Boolean).sort()))}
    </select>
  );
}
