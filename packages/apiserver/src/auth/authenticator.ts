import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { TLSSocket } from "node:tls";
import { StatusError } from "@reddwarf/core";
import { ANONYMOUS, AUTHENTICATED_GROUP, type User } from "./user";

/** A browser can't set a header on a WebSocket, so it sends its token as a subprotocol. */
export const TOKEN_PROTOCOL_PREFIX = "base64url.bearer.authorization.k8s.io.";

/** Says who sent a request, from its client certificate or its bearer token. */
export class Authenticator {
  /** By hash, so that the time of a look-up says nothing about a token. */
  private readonly tokenUsers: ReadonlyMap<string, User>;
  private readonly certificateUsers = new WeakMap<TLSSocket, User>();

  constructor(staticTokens: ReadonlyMap<string, User>) {
    this.tokenUsers = new Map([...staticTokens].map(([token, user]) => [hash(token), authenticated(user)]));
  }

  /** Throws 401 for credentials that are wrong. A request without any is anonymous. */
  authenticate(request: IncomingMessage): User {
    const socket = request.socket as TLSSocket;
    // Node calls a resumed TLS 1.3 session authorized even if it never had a certificate.
    if (socket.authorized && (this.certificateUsers.has(socket) || socket.getPeerX509Certificate())) {
      return this.certificateUser(socket);
    }
    const token = bearerToken(request);
    const user = token === undefined ? ANONYMOUS : this.tokenUsers.get(hash(token));
    if (!user) throw new StatusError(401, "Unauthorized", "Unauthorized");
    return user;
  }

  private certificateUser(socket: TLSSocket): User {
    let user = this.certificateUsers.get(socket);
    if (!user) {
      const { CN, O } = socket.getPeerCertificate().subject;
      user = authenticated({ username: String(CN), groups: [O ?? []].flat() });
      this.certificateUsers.set(socket, user);
    }
    return user;
  }
}

function bearerToken({ headers }: IncomingMessage): string | undefined {
  if (headers.authorization) return /^bearer +(\S+)/i.exec(headers.authorization)?.[1];
  const offered = headers["sec-websocket-protocol"]
    ?.split(/, */)
    .find((name) => name.startsWith(TOKEN_PROTOCOL_PREFIX));
  return offered && Buffer.from(offered.slice(TOKEN_PROTOCOL_PREFIX.length), "base64url").toString();
}

const hash = (token: string) => createHash("sha256").update(token).digest("base64");
const authenticated = (user: User): User => ({ ...user, groups: [...user.groups, AUTHENTICATED_GROUP] });
