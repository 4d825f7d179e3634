import { type Event, Events, type ObjectRef } from "@reddwarf/core";
import { formatCount } from "../model/format";
import { fieldsEqual } from "../model/selectors";
import { Age, Status } from "../parts/labels";
import { Awaited, Blank, Callout } from "../parts/notices";
import { shownMs } from "../state/clock";
import { readPresent } from "../state/objects";
import { moment } from "../state/route";

const timeOf = (event: Event) =>
  event.series?.lastObservedTime ??
  event.lastTimestamp ??
  event.eventTime ??
  event.metadata.creationTimestamp;

export function EventList({ kind, subject: { namespace, name } }: { kind: string; subject: ObjectRef }) {
  const fieldSelector = fieldsEqual({ "involvedObject.kind": kind, "involvedObject.name": name });
  const hadHappened = ({ metadata }: Event) =>
    !moment.value || Date.parse(metadata.creationTimestamp) <= shownMs.value;
  return (
    <Awaited loaded={readPresent(Events, { namespace, fieldSelector })}>
      {(all) => {
        const events = all.filter(hadHappened).sort((a, b) => timeOf(a).localeCompare(timeOf(b)));
        if (events.length === 0) return <Blank title="No Events">They are kept for only a short time.</Blank>;
        return (
          <>
            {moment.value && (
              <Callout tone="idle">Events have no history: these are the ones that are still kept.</Callout>
            )}
            <ul class="rows" aria-label="Events">
              {events.reverse().map((event) => (
                <li key={event.metadata.uid}>
                  <div>
                    <Status
                      health={{ tone: event.type === "Warning" ? "warn" : "idle", label: event.reason ?? "" }}
                    />
                    <p>{event.message}</p>
                  </div>
                  <span class="faint">
                    {event.count && event.count > 1 ? `${formatCount(event.count)} times · ` : ""}
                    <Age since={timeOf(event)} suffix=" ago" />
                  </span>
                </li>
              ))}
            </ul>
          </>
        );
      }}
    </Awaited>
  );
}
