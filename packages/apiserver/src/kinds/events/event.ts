import {
  checkDnsSubdomain,
  type Event,
  Events,
  type EventsV1Event,
  EventsV1Events,
  jsonEqual,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { checkPathSegment } from "../../validation/metadata";
import { requireText, validateImmutable } from "../../validation/rules";
import { convert } from "../convert";
import { EVENT_COLUMNS, eventKind, REFERENCE_FIELDS, validateEvent } from "../core/event";
import type { Kind } from "../kind";

/** The fields that have another name in the core group. */
const CORE_NAMES: Readonly<Record<string, string>> = {
  regarding: "involvedObject",
  note: "message",
  reportingController: "reportingComponent",
  deprecatedSource: "source",
  deprecatedFirstTimestamp: "firstTimestamp",
  deprecatedLastTimestamp: "lastTimestamp",
  deprecatedCount: "count",
};
const OWN_NAMES = Object.fromEntries(Object.entries(CORE_NAMES).map(([own, core]) => [core, own]));

const toCore = (event: EventsV1Event) => convert(Events, renamed(event, CORE_NAMES));

export const eventsV1EventKind: Kind<EventsV1Event> = {
  resource: EventsV1Events,
  shortNames: ["ev"],
  checkName: checkPathSegment,
  createsOnUpdate: true,
  viewOf: {
    stored: eventKind,
    fromStored: (event) => convert(EventsV1Events, renamed(event, OWN_NAMES)),
    toStored: toCore,
    fieldNames: {
      ...Object.fromEntries(REFERENCE_FIELDS.map((key) => [`regarding.${key}`, `involvedObject.${key}`])),
      reason: "reason",
      reportingController: "reportingComponent",
      type: "type",
    },
  },

  validate: (event, root) => validateEvent(toCore(event), root, "reportingController"),
  validateCreate(event, root) {
    const core = toCore(event);
    root.at("metadata").at("name").check(event.metadata.name, checkDnsSubdomain);
    validateSeries(core, root.at("series"));
    requireText(core.eventTime, root.at("eventTime"));
    if (core.type !== "Normal" && core.type !== "Warning")
      root.at("type").invalid(core.type ?? "", "must be Normal or Warning");
    for (const key of ["firstTimestamp", "lastTimestamp", "count", "source"] as const) {
      const isSet = key === "source" ? (core.source?.component ?? core.source?.host) : core[key];
      if (isSet) root.at(key).invalid("", "is deprecated, and must be unset");
    }
  },
  validateUpdate(event, old, root) {
    const [core, oldCore] = [toCore(event), toCore(old)];
    if (!jsonEqual(core.series, oldCore.series)) validateSeries(core, root.at("series"));
    validateImmutable(
      core,
      oldCore,
      [
        "involvedObject",
        "reason",
        "message",
        "source",
        "firstTimestamp",
        "lastTimestamp",
        "count",
        "type",
        "eventTime",
        "action",
        "related",
      ],
      root,
    );
    validateImmutable(event, old, ["reportingController", "reportingInstance"], root);
  },

  columns: EVENT_COLUMNS.map((column) => ({
    ...column,
    cell: (event, nowMs) => column.cell(toCore(event), nowMs),
  })),
};

function renamed(event: object, names: Readonly<Record<string, string>>): object {
  return Object.fromEntries(Object.entries(event).map(([key, value]) => [names[key] ?? key, value]));
}

function validateSeries({ series }: Event, field: Field): void {
  if (!series) return;
  if ((series.count ?? 0) < 2) field.at("count").invalid(series.count ?? 0, "must be at least 2");
  requireText(series.lastObservedTime, field.at("lastObservedTime"));
}
