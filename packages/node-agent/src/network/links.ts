import type { ControllerContext } from "@reddwarf/client";
import type { Ipv4Range } from "@reddwarf/core";
import type { Sandbox } from "../runtimes/runtime";
import type { Forwarder } from "../services/forwarder";

export interface ForwarderContext extends Pick<ControllerContext, "logger" | "signal"> {
  /** The API's URL. */
  readonly server: string;
}

/** How a host joins its pods to the network. Every call is safe to repeat. */
export interface Links {
  /** Makes what the pods share, such as their gateway. A UserError says why this host can't have the range. */
  setUp(range: Ipv4Range): Promise<void>;
  nameFor(address: number): string;
  connect(sandbox: Sandbox, address: number, range: Ipv4Range): Promise<void>;
  disconnect(address: number): Promise<void>;
  /** Also removes what a forwarder has left on the host. */
  tearDown(): Promise<void>;
  /** Without one there are no Services, no host ports and no routes to other nodes. It is used after `setUp`. */
  forwarder?(context: ForwarderContext): Forwarder | undefined;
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
