// `up --own-network` is two processes: one outside the namespace, which runs the same command line inside it.
// A socket stays in the namespace in which it was made, so the one outside makes those that belong to the host,
// and hands them in with these messages.

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** Outward: asks for a connection from the host. */
export interface DialRequest extends Address {
  readonly id: number;
}

export type Inward =
  /** With a server that listens on the host, whose callers are for the same address inside. */
  | ({ readonly kind: "door" } & Address)
  /** With the connection. */
  | { readonly kind: "dialled"; readonly id: number }
  | { readonly kind: "failed"; readonly id: number; readonly message: string; readonly code?: string };
