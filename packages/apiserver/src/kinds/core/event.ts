import {
  checkDnsSubdomain,
  checkQualifiedName,
  type Event,
  Events,
  type ObjectReference,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { checkPathSegment } from "../../validation/metadata";
import { requireText } from "../../validation/rules";
import { ageOf, nameColumn } from "../columns";
import type { Column, Kind } from "../kind";

export const REFERENCE_FIELDS = [
  "kind",
  "namespace",
  "name",
  "uid",
  "apiVersion",
  "resourceVersion",
  "fieldPath",
] as const;

export const EVENT_COLUMNS: readonly Column<Event>[] = [
  {
    name: "Last Seen",
    description: "The time since it last happened.",
    cell: (event, nowMs) =>
      ageOf(event.series?.lastObservedTime ?? event.lastTimestamp ?? firstSeen(event), nowMs),
  },
  { name: "Type", description: "Normal or Warning.", cell: ({ type }) => type ?? "" },
  { name: "Reason", description: "Why it happened, in one word.", cell: ({ reason }) => reason ?? "" },
  {
    name: "Object",
    description: "What it happened to.",
    cell: ({ involvedObject }) => describe(involvedObject),
  },
  {
    name: "Subobject",
    wide: true,
    description: "The part of that object.",
    cell: ({ involvedObject }) => involvedObject.fieldPath ?? "",
  },
  {
    name: "Source",
    wide: true,
    description: "Who reported it.",
    cell({ source, reportingComponent = "", reportingInstance }) {
      const component = source?.component ?? reportingComponent;
      const instance = source?.host ?? reportingInstance;
      return instance ? `${component}, ${instance}` : component;
    },
  },
  { name: "Message", description: "What happened.", cell: ({ message = "" }) => message.trim() },
  {
    name: "First Seen",
    wide: true,
    description: "The time since it first happened.",
    cell: (event, nowMs) => ageOf(firstSeen(event), nowMs),
  },
  {
    name: "Count",
    wide: true,
    description: "How often it happened.",
    cell: ({ series, count }) => (series ? (series.count ?? 0) : (count ?? 1)),
  },
  { ...nameColumn, wide: true },
];

export const eventKind: Kind<Event> = {
  resource: Events,
  shortNames: ["ev"],
  checkName: checkPathSegment,
  takesAnyFinalizer: true,
  createsOnUpdate: true,

  validate: validateEvent,

  selectableFields: {
    ...Object.fromEntries(
      REFERENCE_FIELDS.map((key) => [
        `involvedObject.${key}`,
        (event: Event) => event.involvedObject[key] ?? "",
      ]),
    ),
    reason: ({ reason }) => reason ?? "",
    reportingComponent: ({ reportingComponent }) => reportingComponent ?? "",
    source: ({ source, reportingComponent }) => source?.component ?? reportingComponent ?? "",
    type: ({ type }) => type ?? "",
  },
  columns: EVENT_COLUMNS,
};

/** An Event with an `eventTime` is of the newer style, of which more is asked. */
export function validateEvent(event: Event, root: Field, reporterField = "reportingComponent"): void {
  const { namespace = "" } = event.metadata;
  const about = event.involvedObject.namespace;
  const homes = event.eventTime ? ["default", "kube-system"] : ["default"];
  if (about ? !event.eventTime && about !== namespace : !homes.includes(namespace)) {
    root
      .at("involvedObject")
      .at("namespace")
      .invalid(about ?? "", "does not match event.namespace");
  }
  root.at("namespace").check(namespace, checkDnsSubdomain);
  if (!event.eventTime) return;

  requireText(event.reportingComponent, root.at(reporterField));
  root.at(reporterField).check(event.reportingComponent ?? "", checkQualifiedName);
  for (const key of ["reportingInstance", "action", "reason"] as const) {
    requireText(event[key], root.at(key), atMost(128));
  }
  root.at("message").check(event.message ?? "", atMost(1024));
}

const atMost = (bytesMax: number) => (text: string) =>
  Buffer.byteLength(text) > bytesMax ? `can have at most ${bytesMax} characters` : undefined;

const firstSeen = ({ firstTimestamp, eventTime }: Event) => firstTimestamp ?? eventTime;

function describe({ kind = "", name }: ObjectReference): string {
  return name ? `${kind.toLowerCase()}/${name}` : kind.toLowerCase();
}
