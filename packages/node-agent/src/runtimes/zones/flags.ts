import { DEFAULT_POD_MAX_PIDS, DEFAULT_ZONEPATH_PREFIX } from "@reddwarf/core";
import { flag, type Option, refuseFlag, wholeNumber } from "@reddwarf/daemon";

export interface ZoneSettings {
  readonly storagePool: string;
  readonly zonesDataset: string;
  readonly imagesDataset: string;
  readonly volumesDataset: string;
  readonly zonepathPrefix: string;
  readonly etherstubName: string;
  /** In place of the etherstub. */
  readonly physicalLink?: string;
}

export type ZoneFlags = Partial<ZoneSettings>;

const DEFAULT_POOL = "rpool";
const DEFAULT_ETHERSTUB = "reddwarf0";

const matching = (pattern: RegExp, problem: string) => (text: string) =>
  pattern.test(text) ? text : refuseFlag(problem);

// Room is left for a zone's name in ZFS's 255 characters.
const dataset = matching(
  /^(?=.{1,150}$)[A-Za-z][\w.:-]*(\/[\w.:-]+)+$/,
  "must name a dataset, such as tank/zones",
);
const link = matching(
  /^(?=.{2,30}$)[A-Za-z](\w*[A-Za-z_])?(0|[1-9]\d{0,8})$/,
  "must name a link: up to 30 letters, digits and underscores that end in a number, such as net0",
);

export function zoneSettings(flags: ZoneFlags): ZoneSettings {
  const { storagePool = DEFAULT_POOL } = flags;
  return {
    storagePool,
    zonesDataset: flags.zonesDataset ?? `${storagePool}/zones`,
    imagesDataset: flags.imagesDataset ?? `${storagePool}/reddwarf/images`,
    volumesDataset: flags.volumesDataset ?? `${storagePool}/reddwarf/volumes`,
    zonepathPrefix: flags.zonepathPrefix ?? DEFAULT_ZONEPATH_PREFIX,
    etherstubName: flags.etherstubName ?? DEFAULT_ETHERSTUB,
    physicalLink: flags.physicalLink,
  };
}

export function zoneFlags(): Option[] {
  return [
    ...zoneStorageFlags(),
    flag("--images-dataset <dataset>", "zones: holds images (default: POOL/reddwarf/images)").argParser(
      dataset,
    ),
    flag("--volumes-dataset <dataset>", "zones: holds volumes (default: POOL/reddwarf/volumes)").argParser(
      dataset,
    ),
    flag("--etherstub-name <link>", "zones: the switch that pods are on")
      .argParser(link)
      .default(DEFAULT_ETHERSTUB),
    flag("--physical-link <link>", "zones: put pods on this link instead, without NAT").argParser(link),
  ];
}

export function zoneStorageFlags(): Option[] {
  return [
    flag("--storage-pool <pool>", "zones: the ZFS pool")
      .argParser(matching(/^[A-Za-z][\w.:-]{0,99}$/, "must name a pool, such as tank"))
      .default(DEFAULT_POOL),
    flag("--zones-dataset <dataset>", "zones: holds zones (default: POOL/zones)").argParser(dataset),
    zonepathPrefixFlag(),
  ];
}

/** zoneadm pastes a zonepath into a shell command, unquoted. */
export function zonepathPrefixFlag(): Option {
  const path = matching(
    /^(?=.{2,200}$)(\/(?!\.\.?(\/|$))[\w.-]+)+$/,
    "must be an absolute path of letters, digits and . _ -",
  );
  return flag("--zonepath-prefix <directory>", "zones: where their dataset is mounted")
    .argParser((text) => path(text.replace(/\/+$/, "")))
    .default(DEFAULT_ZONEPATH_PREFIX);
}

/** The least that zonecfg takes is 100. */
export function podMaxPidsFlag(): Option {
  return flag("--pod-max-pids <count>", "how many processes and threads a pod may have")
    .argParser(wholeNumber(100, 4e6))
    .default(DEFAULT_POD_MAX_PIDS);
}
