import type { IncomingMessage } from "node:http";
import {
  checkDnsSubdomain,
  isJsonObject,
  type Lease,
  NODE_CLIENT_SIGNER,
  NODE_LEASE_NAMESPACE,
  NODE_USER_PREFIX,
  Nodes,
  Secrets,
  StatusError,
} from "@reddwarf/core";
import { type Logger, readSigningRequest, signClientRequest } from "@reddwarf/daemon";
import { obstacleToSigning } from "../auth/certificates/policy";
import { readBody } from "../http/body";
import type { Exchange } from "../http/exchange";
import { leaseKind } from "../kinds/coordination/lease";
import { lookUp } from "../kinds/storage";
import { badRequest, methodNotAllowed } from "../rest/errors";
import type { Services } from "../rest/services";
import type { ApiserverOptions } from "../server";
import { readClusterKeys } from "../setup/cluster-keys";
import type { Credentials } from "../setup/credentials";
import { ensureObject } from "../setup/seed";
import type { JoinAnswer, JoinGreeting, JoinRequest } from "./protocol";
import { hashOfToken, idOfToken, readTokenRecord, type TokenRecord, tokenRef } from "./token";

export interface Host {
  readonly services: Services;
  readonly credentials: Credentials;
  readonly options: ApiserverOptions;
  readonly ca: string;
  readonly servers: readonly string[];
  readonly logger: Logger;
}

/** Serves a host that joins. All is checked before the one write, which is the claim to its name. */
export async function receive(exchange: Exchange, host: Host): Promise<void> {
  const { request } = exchange;
  if (request.method !== "GET" && request.method !== "POST") throw methodNotAllowed();
  const answer: JoinGreeting | JoinAnswer =
    request.method === "GET" ? { ca: host.ca } : await admit(request, host);
  exchange.send(200, Buffer.from(JSON.stringify(answer)));
}

async function admit(request: IncomingMessage, host: Host): Promise<JoinAnswer> {
  const { options, servers, logger } = host;
  const token = await checkToken(request, host.services);
  const asked = parseRequest(await readBody(request));
  if (asked.controlPlane && !token.controlPlane) {
    const advice = 'make one with "reddwarf token create --control-plane"';
    throw new StatusError(403, "Forbidden", `the token ${token.id} is not for the control plane: ${advice}`);
  }
  const controlPlane = asked.controlPlane
    ? { keys: await readClusterKeys(options.dataDir), flags: sharedFlags(options) }
    : undefined;
  const { node, certificate } = asked.request === undefined ? {} : await certify(asked.request, host);
  const from = request.socket.remoteAddress;
  logger.warn({ tokenId: token.id, node, controlPlane: Boolean(controlPlane), from }, "a host has joined");
  return { certificate, servers, controlPlane };
}

async function checkToken({ headers }: IncomingMessage, { store }: Services): Promise<TokenRecord> {
  const refuse = (why: string) => new StatusError(401, "Unauthorized", why);
  const token = /^bearer +(\S+)/i.exec(headers.authorization ?? "")?.[1] ?? "";
  const id = idOfToken(token);
  if (!id) throw refuse('joining takes a token from "reddwarf token create"');
  await store.sync();
  const secret = lookUp(store, Secrets, tokenRef(id));
  const record = secret && !secret.metadata.deletionTimestamp ? readTokenRecord(secret) : undefined;
  if (!record)
    throw refuse(`the cluster has no token ${id}: it has expired, was deleted, or is another cluster's`);
  // Of hashes, so that its time says nothing about the token.
  if (record.hash !== hashOfToken(token)) throw refuse(`the token ${id} is wrong after its dot`);
  if (record.expiresAtMs <= Date.now())
    throw refuse(`the token ${id} expired at ${new Date(record.expiresAtMs).toISOString()}`);
  return record;
}

function parseRequest(body: Buffer): JoinRequest {
  try {
    const value: unknown = JSON.parse(body.toString());
    if (isJsonObject(value) && ["string", "undefined"].includes(typeof value.request))
      return { request: value.request as string | undefined, controlPlane: value.controlPlane === true };
  } catch {
    // Refused below, like JSON of another shape.
  }
  throw badRequest("the body must be a JSON object, whose request is text");
}

async function certify(pem: string, { services, credentials }: Host) {
  const subject = await readSigningRequest(pem).catch((error: unknown) => {
    throw badRequest(`the signing request is damaged: ${(error as Error).message}`);
  });
  const node = subject.commonName.slice(NODE_USER_PREFIX.length);
  const spec = { request: "", signerName: NODE_CLIENT_SIGNER, usages: ["client auth" as const] };
  const obstacle = obstacleToSigning(spec, subject) ?? checkDnsSubdomain(node);
  if (obstacle) throw badRequest(`cannot sign for ${JSON.stringify(subject.commonName)}: ${obstacle}`);
  const certificate = await signClientRequest(pem, credentials.lifetimeDays, credentials.authority);
  await claimName(node, services);
  return { node, certificate };
}

/** Until its agent has registered, a node's Lease holds its name. The Node owns it from then on. */
async function claimName(name: string, services: Services): Promise<void> {
  const taken = (why: string, remedy: string) =>
    new StatusError(
      409,
      "AlreadyExists",
      `${why}: give another --node-name, or if that host is gone run "${remedy}"`,
    );
  if (lookUp(services.store, Nodes, { name }))
    throw taken(`the cluster has a node ${name} already`, `kubectl delete node ${name}`);
  const claim = { metadata: { namespace: NODE_LEASE_NAMESPACE, name }, spec: { holderIdentity: name } };
  await ensureObject<Lease>(services, leaseKind, claim, ({ metadata }) => {
    // That of a deleted node may not have been collected yet.
    if (metadata.ownerReferences?.length && !lookUp(services.store, Nodes, { name }))
      return { ...claim, metadata: { ...metadata, ownerReferences: undefined } };
    throw taken(
      `a host has joined as ${name} already`,
      `kubectl -n ${NODE_LEASE_NAMESPACE} delete lease ${name}`,
    );
  });
}

function sharedFlags(options: ApiserverOptions): string[] {
  const flags = {
    "--redis-url": options.redisUrl.replace(/\/\/.*@/, "//"),
    "--redis-password-file": options.redisPasswordFile,
    "--redis-ca": options.redisCa,
    "--redis-prefix": options.redisPrefix,
    "--redis-min-replicas": options.redisMinReplicas,
    "--service-cidr": options.serviceCidr,
  };
  return Object.entries(flags).flatMap(([name, value]) => (value ? [name, String(value)] : []));
}
