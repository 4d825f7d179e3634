import type { Ipv4Range } from "@reddwarf/core";
import type { Sandbox } from "../runtimes/runtime";

/** How a host joins its pods to the network. Every call is safe to repeat. */
export interface Links {
  /** Makes what the pods share, such as their gateway. A UserError says why this host can't have the range. */
  setUp(range: Ipv4Range): Promise<void>;
  nameFor(address: number): string;
  connect(sandbox: Sandbox, address: number, range: Ipv4Range): Promise<void>;
  disconnect(address: number): Promise<void>;
  tearDown(): Promise<void>;
}

const nothing = () => Promise.resolve();

/** For pods that are simulated. */
export const NO_LINKS: Links = {
  setUp: nothing,
  nameFor: () => "none",
  connect: nothing,
  disconnect: nothing,
  tearDown: nothing,
};
