// The numbers that Services are given: addresses and node ports.
import { randomInt } from "node:crypto";
import { formatIpv4 } from "@reddwarf/core";
import { addressValue } from "../../../validation/network";

export interface Pool {
  readonly first: number;
  readonly last: number;
  /** Those below this are handed out last, so that users who choose their own seldom collide. */
  readonly firstPreferred: number;
}

export const NODE_PORTS: Pool = { first: 30_000, last: 32_767, firstPreferred: 30_086 };

/** An IPv4 range, less its network and broadcast addresses. */
export function addressPool(cidr: string): Pool {
  const [address = "", prefixLength] = cidr.split("/");
  const size = 2 ** (32 - Number(prefixLength));
  const first = Math.floor(Number(addressValue(address)) / size) * size + 1;
  const kept = size <= 16 ? 0 : Math.min(Math.max(16, size / 16), 256);
  return { first, last: first + size - 3, firstPreferred: first + kept };
}

/** The address of the `kubernetes` Service. */
export function apiServiceAddress(cidr: string): string {
  return formatIpv4(addressPool(cidr).first);
}

/** Starts at random, so that servers which pick at the same moment seldom pick the same. */
export function pickFree(
  { first, last, firstPreferred }: Pool,
  isFree: (value: number) => boolean,
): number | undefined {
  const scan = (from: number, count: number) => {
    const start = count > 0 ? randomInt(count) : 0;
    for (let step = 0; step < count; step++) {
      const value = from + ((start + step) % count);
      if (isFree(value)) return value;
    }
    return undefined;
  };
  return scan(firstPreferred, last + 1 - firstPreferred) ?? scan(first, firstPreferred - first);
}
