const OCTET = /^(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)$/;

export function formatIpv4(value: number): string {
  return [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join(".");
}

/** A block of addresses, each of them as a number. */
export class Ipv4Range {
  readonly first: number;
  readonly size: number;

  /** The block of that length around an address. */
  constructor(
    address: number,
    readonly prefixLength: number,
  ) {
    this.size = 2 ** (32 - prefixLength);
    this.first = address - (address % this.size);
  }

  /** Reads `10.88.0.0/16`, or one address as a block of one. Undefined for all else. */
  static parse(text: string): Ipv4Range | undefined {
    const [, address = "", length = "32"] = /^([\d.]+)(?:\/(3[0-2]|[12]?\d))?$/.exec(text) ?? [];
    const octets = address.split(".");
    if (octets.length !== 4 || !octets.every((octet) => OCTET.test(octet))) return undefined;
    const value = octets.reduce((sum, octet) => sum * 256 + Number(octet), 0);
    return new Ipv4Range(value, Number(length));
  }

  get last(): number {
    return this.first + this.size - 1;
  }

  overlaps(other: Ipv4Range): boolean {
    return this.first <= other.last && other.first <= this.last;
  }

  toString(): string {
    return `${formatIpv4(this.first)}/${this.prefixLength}`;
  }
}
