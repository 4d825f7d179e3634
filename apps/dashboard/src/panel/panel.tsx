import { type ApiObject, Pods, qualifiedName, type Resource } from "@reddwarf/core";
import { useLayoutEffect, useRef } from "preact/hooks";
import { ChangeList } from "../history/change-list";
import { parseSubject, type Subject } from "../model/route";
import { IconButton } from "../parts/icon";
import { Awaited, Blank, Guard } from "../parts/notices";
import { kindNamed, useNamed } from "../state/objects";
import { adjust, linkTo, moment, route } from "../state/route";
import { EventList } from "./events";
import { Logs } from "./logs";
import { Manifest } from "./manifest";
import { Overview } from "./overview";

const TABS = ["Overview", "Events", "Logs", "History", "YAML"] as const;
type Tab = (typeof TABS)[number];

const close = () => adjust({ show: undefined, tab: undefined });

/** One object, beside the view. It takes the focus when it opens, and gives it back when it closes. */
export function Panel({ subject: text }: { subject: string }) {
  const subject = parseSubject(text);
  const kind = kindNamed(subject.resource);
  const tabs = TABS.filter((tab) => tab !== "Logs" || subject.resource === qualifiedName(Pods));
  const current = tabs.find((tab) => tab.toLowerCase() === route.value.tab) ?? "Overview";

  const panel = useRef<HTMLElement>(null);
  const opener = useRef<HTMLElement>();
  useLayoutEffect(() => {
    if (!panel.current?.contains(document.activeElement))
      opener.current = document.activeElement as HTMLElement;
    panel.current?.focus();
  }, [text]);
  useLayoutEffect(() => {
    const closeAtEscape = ({ key, target }: KeyboardEvent) => {
      if (key === "Escape" && !(target as Element).closest("dialog, [type=search]")) close();
    };
    addEventListener("keydown", closeAtEscape);
    return () => {
      removeEventListener("keydown", closeAtEscape);
      opener.current?.focus();
    };
  }, []);

  return (
    <aside ref={panel} class="panel" aria-labelledby="panel-title" tabIndex={-1}>
      <header>
        <div>
          <p class="faint">
            {kind.value?.kind ?? subject.resource}
            {subject.namespace && ` in ${subject.namespace}`}
          </p>
          <h2 id="panel-title">{subject.name}</h2>
        </div>
        <IconButton icon="close" label="Close the panel" onClick={close} />
      </header>
      <nav class="tabs" aria-label="About this object">
        {tabs.map((tab) => (
          <a key={tab} href={linkTo({ tab: tab.toLowerCase() })} aria-current={tab === current}>
            {tab}
          </a>
        ))}
      </nav>
      <div key={`${text} ${current}`} class="panel-body">
        <Guard>
          <Awaited loaded={kind}>
            {(resource) => <Body resource={resource} subject={subject} tab={current} />}
          </Awaited>
        </Guard>
      </div>
    </aside>
  );
}

function Body({ resource, subject, tab }: { resource: Resource; subject: Subject; tab: Tab }) {
  const found = useNamed(resource, subject);
  // These two outlast the object.
  if (tab === "History") return <ChangeList query={subject} />;
  if (tab === "Events") return <EventList kind={resource.kind} subject={subject} />;
  const Content = { Overview, Logs, YAML: Manifest }[tab];
  return (
    <Awaited loaded={found}>
      {([object]: ApiObject[]) =>
        object ? (
          <Content resource={resource} object={object} />
        ) : (
          <Blank title={moment.value ? "It did not exist at that time" : "It doesn't exist now"}>
            <a href={linkTo({ tab: "history" })}>See its history</a>
          </Blank>
        )
      }
    </Awaited>
  );
}
