import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { StatusError } from "@reddwarf/core";
import { certifiedPeer } from "@reddwarf/daemon";
import { isSessionToken, type Sessions } from "../dashboard/sessions";
import { refuseOtherOrigins } from "./origin";
import type { Tokens } from "./tokens/tokens";
import { ANONYMOUS, authenticated, type Login } from "./user";

/** A browser can't set a header on a WebSocket, so it sends its token as a subprotocol. */
export const TOKEN_PROTOCOL_PREFIX = "base64url.bearer.authorization.k8s.io.";

const NO_CREDENTIALS: Login = { user: ANONYMOUS, holds: () => true };
const BAD_CERTIFICATE: Login = { user: ANONYMOUS, holds: () => false };

/** Says who sent a request, from its client certificate, its bearer token or its session. */
export class Authenticator {
  private readonly connections = new WeakMap<Socket, Login>();

  constructor(
    private readonly tokens: Tokens,
    private readonly sessions: Sessions,
  ) {}

  /** Throws 401 for credentials that are wrong. A request without any is anonymous. */
  async authenticate(request: IncomingMessage): Promise<Login> {
    const { socket } = request;
    let ofConnection = this.connections.get(socket);
    if (!ofConnection) this.connections.set(socket, (ofConnection = certificateLogin(socket)));
    const token = bearerToken(request);
    // A session comes first: the page says whose it is, whichever certificate the browser has.
    const isSession = token !== undefined && isSessionToken(token);
    if (isSession || ofConnection !== NO_CREDENTIALS) refuseOtherOrigins(request);
    if (!isSession && ofConnection !== NO_CREDENTIALS && ofConnection.holds()) return ofConnection;

    if (token === undefined && ofConnection === NO_CREDENTIALS) return NO_CREDENTIALS;
    const login = token && (await (isSession ? this.sessions : this.tokens).logIn(token));
    if (!login) throw new StatusError(401, "Unauthorized", "Unauthorized");
    return login;
  }
}

function certificateLogin(socket: Socket): Login {
  const peer = certifiedPeer(socket);
  if (peer === "none") return NO_CREDENTIALS;
  if (peer === "bad") return BAD_CERTIFICATE;
  const { username, groups, expiresAtMs } = peer;
  return {
    user: authenticated({ username, groups }),
    terms: { expiresAtMs },
    holds: () => Date.now() < expiresAtMs,
  };
}

export function bearerToken({ headers }: IncomingMessage): string | undefined {
  if (headers.authorization) return /^bearer +(\S+)/i.exec(headers.authorization)?.[1];
  const offered = headers["sec-websocket-protocol"]
    ?.split(/, */)
    .find((name) => name.startsWith(TOKEN_PROTOCOL_PREFIX));
  return offered && Buffer.from(offered.slice(TOKEN_PROTOCOL_PREFIX.length), "base64url").toString();
}
