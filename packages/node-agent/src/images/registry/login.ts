import type { Credential } from "../credentials";
import { SourceError } from "../errors";
import { fields, parseJson, text } from "../manifest";
import { type Http, readBody, refusal } from "./http";

export interface Challenge {
  readonly scheme: "bearer" | "basic";
  readonly parameters: ReadonlyMap<string, string>;
}

/** Reads WWW-Authenticate, and prefers a token to a password with every request. */
export function parseChallenge(header = ""): Challenge | undefined {
  const challenges = new Map<string, Map<string, string>>();
  let parameters = new Map<string, string>();
  for (const [, word = "", quoted, bare] of header.matchAll(
    /([\w-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g,
  )) {
    const value = quoted?.replace(/\\(.)/g, "$1") ?? bare;
    if (value === undefined) challenges.set(word.toLowerCase(), (parameters = new Map<string, string>()));
    else parameters.set(word.toLowerCase(), value);
  }
  for (const scheme of ["bearer", "basic"] as const) {
    const found = challenges.get(scheme);
    if (found) return { scheme, parameters: found };
  }
  return undefined;
}

export function loginAdvice(credential: Credential | undefined): string {
  return credential ? "; the login was refused, or may not read it" : "; it needs a login, or does not exist";
}

/** The Authorization header that meets a challenge, if we can. */
export async function answerChallenge(
  http: Http,
  { scheme, parameters }: Challenge,
  { repository, credential }: { readonly repository: string; readonly credential?: Credential },
  signal: AbortSignal,
): Promise<string | undefined> {
  const basic =
    credential && `Basic ${Buffer.from(`${credential.username}:${credential.password}`).toString("base64")}`;
  if (scheme === "basic") return basic;

  const realm = parameters.get("realm") ?? "";
  if (!URL.canParse(realm))
    throw new SourceError("the registry wants a token, but doesn't say where to get one");
  const url = new URL(realm);
  const query = credential?.identityToken ? new URLSearchParams() : url.searchParams;
  const service = parameters.get("service");
  if (service) query.set("service", service);
  query.set("scope", parameters.get("scope") ?? `repository:${repository}:pull`);
  const request = credential?.identityToken
    ? refreshRequest(query, credential.identityToken)
    : { authorization: basic };

  const response = await http.send(url, { ...request, signal });
  if (response.status !== 200)
    throw await refusal(response, response.status < 429 ? loginAdvice(credential) : "");
  const answer = fields(parseJson(await readBody(response), `the token from ${url.host}`));
  const token = text(answer.token) ?? text(answer.access_token) ?? "";
  if (!/^[!-~]+$/.test(token)) throw new SourceError(`${url.host} gave no usable token`);
  return `Bearer ${token}`;
}

function refreshRequest(query: URLSearchParams, refreshToken: string) {
  const grant = new URLSearchParams({
    grant_type: "refresh_token",
    refresh_token: refreshToken,
    client_id: "reddwarf",
  });
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  return { method: "POST", headers, body: `${query.toString()}&${grant.toString()}` };
}
