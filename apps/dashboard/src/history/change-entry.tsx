import { readChanges } from "@reddwarf/client/undo";
import { type Change, keyOf } from "@reddwarf/core";
import { useState } from "preact/hooks";
import { api } from "../api/http";
import { formatClock, formatMoment } from "../model/format";
import { formatSubject } from "../model/route";
import { Icon } from "../parts/icon";
import { Awaited } from "../parts/notices";
import { linkTo, linkToPage, moment } from "../state/route";
import { once, read } from "../state/source";
import { Difference } from "./difference";
import { offerUndo } from "./undo-dialog";

export function ChangeEntry({ change }: { change: Change }) {
  const [isOpen, setOpen] = useState(false);
  const { time, action, kind, name, namespace, summary, user, client } = change;
  const isYetToCome = moment.value !== undefined && time > moment.value;
  return (
    <li class={isYetToCome ? "change later" : "change"} aria-label={`${kind} ${keyOf(change)} ${action}`}>
      <button class="gist" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <time dateTime={time} title={formatMoment(time)}>
          {formatClock(time)}
        </time>
        <span class={`badge ${action}`}>
          <Icon name={action} />
        </span>
        <span class="what">
          <span class="subject">
            {kind} <strong>{name}</strong>
            {namespace && ` in ${namespace}`}
          </span>
          <small title={summary}>{summary}</small>
        </span>
        <span class="who" title={client}>
          {user}
          <small>{toolOf(client)}</small>
        </span>
      </button>
      <button onClick={() => offerUndo(change)}>
        <Icon name="undo" />
        Undo
      </button>
      {isOpen && <Details change={change} />}
    </li>
  );
}

function Details({ change }: { change: Change }) {
  const { resource, namespace, name, revision, time } = change;
  const justBefore = new Date(Date.parse(time) - 1).toISOString();
  const load = async () => {
    const only = { after: Number(revision) - 1, before: Number(revision) + 1 };
    const [whole] = (await readChanges(api, { resource, namespace, name, ...only, objects: true })).items;
    if (!whole) throw new Error("This change has passed out of history.");
    return whole;
  };
  const show = formatSubject(resource, change);
  return (
    <div class="details">
      <Awaited loaded={read(["change", revision], once(load))}>
        {(whole) => <Difference {...whole} />}
      </Awaited>
      <p>
        <span class="faint">Revision {revision}</span>
        <a
          href={linkTo({ show, tab: undefined, at: change.action === "deleted" ? justBefore : moment.value })}
        >
          Open the object
        </a>
        <a href={linkToPage("nodes", { at: justBefore })}>See the cluster just before</a>
      </p>
    </div>
  );
}

const toolOf = (userAgent: string) => userAgent.replace(/^Mozilla\b/, "browser").replace(/[/ ].*/s, "");
