import { randomBytes, randomUUID } from "node:crypto";
import { type ApiObject, DASHBOARD_CLIENT, StatusError, timestamp } from "@reddwarf/core";
import { type DaemonContext, nextRound } from "@reddwarf/daemon";
import type { TokenKey } from "../auth/tokens/token-key";
import type { Tokens } from "../auth/tokens/tokens";
import { API_SERVER, type Login, MASTERS_GROUP, type Terms, type User } from "../auth/user";
import { SIGN_INS } from "../store/private-collections";
import type { Store } from "../store/store";
import { storageKey, type StoredObject } from "../store/stored-object";

type Stage = "ticket" | "session";

/** A ticket must last while someone reads the browser's warning about the certificate. */
const LIFETIME_MS = { ticket: 5 * 60_000, session: 8 * 3_600_000 };
/** Of tickets, and of sessions. One more ends the oldest. */
const PER_USER_MAX = 16;
const USERS_MAX = 1000;
const SWEEP_MS = 60_000;
/** The stage, the name of the user's record, and 256 random bits. */
const SECRET = /^reddwarf-(ticket|session)\.([0-9a-f]{16})\.[\w-]{43}$/;

export interface Grant {
  readonly stage: Stage;
  readonly digest: string;
  readonly user: User;
  readonly expiresAtMs: number;
  /** Of the credentials that asked for the ticket. */
  readonly terms: Terms;
}

export interface Issued {
  readonly secret: string;
  readonly grant: Grant;
}

/** All of one user's grants are one object, so that a commit can both spend a ticket and keep to the limit. */
type SignIns = ApiObject & { readonly grants: readonly Grant[] };

export const isSessionToken = (token: string): boolean => token.startsWith("reddwarf-session.");

/** The dashboard's tickets and sessions, shared by all API servers. The store has only their digests. */
export class Sessions {
  constructor(
    private readonly store: Store,
    private readonly key: TokenKey,
    private readonly tokens: Tokens,
  ) {}

  async issueTicket(user: User, terms: Terms): Promise<Issued> {
    const record = this.key.digest(user.username).slice(0, 16);
    const ticket = this.mint("ticket", record, user, terms);
    await this.rewrite(record, (grants) => {
      const needsPlace = grants.length === 0 && !user.groups.includes(MASTERS_GROUP);
      if (needsPlace && this.store.select(SIGN_INS, {}).length >= USERS_MAX)
        throw new StatusError(429, "TooManyRequests", `${USERS_MAX} users are signed in, which is the limit`);
      return withNewest(grants, ticket.grant);
    });
    return ticket;
  }

  /** Throws 401 unless this is the ticket's first use. */
  async redeem(ticket: string): Promise<Issued> {
    const { record, grant } = (await this.find("ticket", ticket)) ?? {};
    if (!record || !grant) throw badTicket();
    const session = this.mint("session", record, grant.user, grant.terms);
    await this.rewrite(record, (grants) => {
      const others = grants.filter(({ digest }) => digest !== grant.digest);
      if (others.length === grants.length) throw badTicket();
      return withNewest(others, session.grant);
    });
    return session;
  }

  async logIn(token: string): Promise<Login | undefined> {
    const found = await this.find("session", token);
    if (!found) return undefined;
    const { record, grant } = found;
    const holds = () => this.live(record, grant.digest) !== undefined;
    return { user: grant.user, client: DASHBOARD_CLIENT, holds };
  }

  /** False if the token is no session's. */
  async end(token: string): Promise<boolean> {
    const found = await this.find("session", token);
    if (!found) return false;
    await this.rewrite(found.record, (grants) =>
      grants.filter(({ digest }) => digest !== found.grant.digest),
    );
    return true;
  }

  /** Sweeps until the signal. */
  async run({ logger, signal }: DaemonContext): Promise<void> {
    while (await nextRound(SWEEP_MS, signal)) {
      await this.sweep().catch((error: unknown) =>
        logger.debug({ error: String(error) }, "could not remove expired sessions"),
      );
    }
  }

  /** Removes what has expired. */
  async sweep(): Promise<void> {
    for (const stored of this.store.select(SIGN_INS, {}))
      if (!grantsIn(stored).every(isInTime)) await this.rewrite(stored.shared.metadata.name, (kept) => kept);
  }

  private mint(stage: Stage, record: string, user: User, terms: Terms): Issued {
    const secret = `reddwarf-${stage}.${record}.${randomBytes(32).toString("base64url")}`;
    const expiresAtMs = Math.min(Date.now() + LIFETIME_MS[stage], terms.expiresAtMs ?? Infinity);
    return { secret, grant: { stage, digest: this.key.digest(secret), user, expiresAtMs, terms } };
  }

  private async find(stage: Stage, secret: string): Promise<{ record: string; grant: Grant } | undefined> {
    const [, itsStage, record] = SECRET.exec(secret) ?? [];
    if (itsStage !== stage || !record) return undefined;
    const digest = this.key.digest(secret);
    // It may just have been issued by another server.
    if (!this.live(record, digest)) await this.store.sync();
    const grant = this.live(record, digest);
    return grant && { record, grant };
  }

  private live(record: string, digest: string): Grant | undefined {
    const grant = grantsIn(this.store.get(keyOf(record))).find((each) => each.digest === digest);
    return grant && isInTime(grant) && this.tokens.upholds(grant.terms) ? grant : undefined;
  }

  /** `change` is given the grants that have not expired. */
  private async rewrite(name: string, change: (grants: readonly Grant[]) => readonly Grant[]): Promise<void> {
    await this.store.transact(keyOf(name), { author: API_SERVER.username }, (current) => {
      const grants = change(grantsIn(current).filter(isInTime));
      if (grants.length === 0) return current && { op: "delete", object: current.shared };
      const metadata = { name, uid: randomUUID(), resourceVersion: "", creationTimestamp: timestamp() };
      const object: SignIns = { metadata, grants };
      return { op: "put", object };
    });
  }
}

const keyOf = (name: string) => storageKey(SIGN_INS, { name });
const grantsIn = (stored: StoredObject | undefined) => (stored?.shared as SignIns | undefined)?.grants ?? [];
const isInTime = ({ expiresAtMs }: Grant) => Date.now() < expiresAtMs;

function withNewest(grants: readonly Grant[], newest: Grant): Grant[] {
  const ousted = grants.filter(({ stage }) => stage === newest.stage).at(-PER_USER_MAX);
  return [...grants.filter((grant) => grant !== ousted), newest];
}

function badTicket(): StatusError {
  const message = "this link has been used or has expired: run `reddwarf dashboard` for a new one";
  return new StatusError(401, "Unauthorized", message);
}
