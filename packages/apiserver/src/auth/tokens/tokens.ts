import { hash as digest } from "node:crypto";
import { Nodes, Pods, type Resource, Secrets, ServiceAccounts } from "@reddwarf/core";
import { lookUp } from "../../kinds/storage";
import type { Store } from "../../store/store";
import { authenticated, type Login, serviceAccountUser, type Terms, type User } from "../user";
import { type Claims, type Identified, ISSUER, type TokenKey } from "./token-key";

const REMEMBERED_MAX = 4096;
const REMEMBERED_LENGTH_MAX = 4096;
/** A finalizer must not keep a token alive, but a pod that is shutting down still needs its own. */
const AFTER_DELETION_MS = 60_000;

export interface TokenLogin extends Login {
  readonly audiences: readonly string[];
}

/** Says whose a bearer token is. Look-ups go by hash, so that their time says nothing about a token. */
export class Tokens {
  private readonly fixed = new Map<string, TokenLogin>();
  private readonly fixedDigests = new Set<string>();
  /** Only the check of the signature is saved: whether a token still holds is asked at each use. */
  private readonly verified = new Map<string, TokenLogin>();

  constructor(
    private readonly store: Store,
    private readonly key: TokenKey,
    staticTokens: Iterable<readonly [string, User]>,
  ) {
    for (const [token, user] of staticTokens) {
      const terms = { staticToken: key.digest(JSON.stringify([token, user])) };
      this.fixedDigests.add(terms.staticToken);
      this.fixed.set(hashOf(token), {
        user: authenticated(user),
        terms,
        audiences: [ISSUER],
        holds: () => true,
      });
    }
  }

  /** Undefined unless the token holds, and is meant for one of the audiences. */
  async logIn(token: string, audiences: readonly string[] = [ISSUER]): Promise<TokenLogin | undefined> {
    const hash = hashOf(token);
    const login = this.fixed.get(hash) ?? this.verified.get(hash) ?? (await this.verify(token, hash));
    if (!login?.audiences.some((audience) => audiences.includes(audience))) return undefined;
    if (login.holds()) return login;
    // Its account or its pod may just have been created through another server.
    await this.store.sync();
    return login.holds() ? login : undefined;
  }

  /** Whether the token that these terms came from, if any, would still be accepted. */
  upholds({ claims, staticToken }: Terms): boolean {
    return (!claims || this.holds(claims)) && (!staticToken || this.fixedDigests.has(staticToken));
  }

  private async verify(token: string, hash: string): Promise<TokenLogin | undefined> {
    const claims = await this.key.verify(token);
    if (!claims) return undefined;
    const terms = { claims, expiresAtMs: claims.exp * 1000 };
    const login = { user: userOf(claims), terms, audiences: claims.aud, holds: () => this.holds(claims) };
    if (token.length > REMEMBERED_LENGTH_MAX) return login;
    const [oldest = ""] = this.verified.keys();
    if (this.verified.size >= REMEMBERED_MAX) this.verified.delete(oldest);
    this.verified.set(hash, login);
    return login;
  }

  private holds({ exp, "kubernetes.io": { namespace, serviceaccount, pod, secret, node } }: Claims): boolean {
    const exists = (resource: Resource, { name, uid }: Identified) => {
      const ref = { namespace: resource.namespaced ? namespace : undefined, name };
      const metadata = lookUp(this.store, resource, ref)?.metadata;
      if (!metadata || metadata.uid !== uid) return false;
      return (
        !metadata.deletionTimestamp || Date.now() < Date.parse(metadata.deletionTimestamp) + AFTER_DELETION_MS
      );
    };
    if (Date.now() >= exp * 1000 || !exists(ServiceAccounts, serviceaccount)) return false;
    if (pod) return exists(Pods, pod);
    if (secret) return exists(Secrets, secret);
    return !node || exists(Nodes, node);
  }
}

function userOf({ jti, "kubernetes.io": { namespace, serviceaccount, pod, node } }: Claims): User {
  const facts = {
    "credential-id": `JTI=${jti}`,
    "node-name": node?.name,
    "node-uid": node?.uid,
    "pod-name": pod?.name,
    "pod-uid": pod?.uid,
  };
  const extra: Record<string, string[]> = {};
  for (const [key, value] of Object.entries(facts))
    if (value) extra[`authentication.kubernetes.io/${key}`] = [value];
  const { name, uid } = serviceaccount;
  return authenticated({ ...serviceAccountUser({ namespace, name }), uid, extra });
}

const hashOf = (token: string) => digest("sha256", token, "base64");
