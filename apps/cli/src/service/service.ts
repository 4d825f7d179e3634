import type { ServiceName } from "./command";

/** What a service runs and needs, in no service manager's words. */
export interface Service {
  readonly name: ServiceName;
  readonly description: string;
  readonly command: readonly string[];
  /** Those of ours that it starts after, where this host has them. */
  readonly after: readonly ServiceName[];
  /** Root, unless given. `isOurs` asks for it to be made. */
  readonly user?: { readonly name: string; readonly isOurs: boolean };
  /** Is made before it starts, and is its user's. */
  readonly dataDir?: string;
  /** Whether all that is in there is its user's too. An agent may keep volumes in a daemon's. */
  readonly ownsContents?: boolean;
  /** Where it finds a program that lies outside the usual places. */
  readonly programDirectory?: string;
  /** One that runs pods has none: they would inherit it, and its mounts would be hidden from the host. */
  readonly confinement?: Confinement;
}

export interface Confinement {
  readonly reads: readonly string[];
  readonly writes: readonly string[];
  readonly hidden: readonly string[];
  readonly usesUnixSockets: boolean;
  readonly usesLowPorts: boolean;
  readonly compilesCode: boolean;
}

/** A service manager. Its commands are given and not run, so that `--root` can leave them out. */
export interface Init {
  /** Is there while it manages this host. */
  readonly sign: string;
  /** The first is the unit or manifest. */
  pathsOf(name: ServiceName): string[];
  /** The content for each of those paths that the service needs. */
  render(service: Service): string[];
  stop(name: ServiceName): string[][];
  start(service: Service): string[][];
  /** Before the files go, and after. */
  forget(name: ServiceName): { before: string[][]; after: string[][] };
  howToWatch(name: ServiceName): string;
}

/** Tells our files from a user's own of the same name. */
export const MARK = "Written by reddwarf service, whose next install replaces it.";
