import { qualifiedName, type Secret, Secrets } from "@reddwarf/core";
import { type DaemonContext, nextRound } from "@reddwarf/daemon";
import { secretKind } from "../kinds/core/secret";
import { deleteObject } from "../rest/delete";
import type { Services } from "../rest/services";
import { ownWriteOptions } from "../setup/seed";
import { readTokenRecord, TOKEN_NAMESPACE, TOKEN_TYPE } from "./token";

const ROUND_MS = 10_000;
const TOKENS = { namespace: TOKEN_NAMESPACE, fields: [{ field: "type", value: TOKEN_TYPE, negated: false }] };

/** Removes join tokens that have expired, until the signal. */
export async function sweepJoinTokens(services: Services, { logger, signal }: DaemonContext): Promise<void> {
  while (await nextRound(ROUND_MS, signal)) {
    for (const stored of services.store.select(qualifiedName(Secrets), TOKENS)) {
      const secret = stored.parse() as Secret;
      if ((readTokenRecord(secret)?.expiresAtMs ?? Infinity) > Date.now()) continue;
      const options = { preconditions: { uid: secret.metadata.uid } };
      await deleteObject(services, secretKind, secret.metadata, options, ownWriteOptions()).catch(
        (error: unknown) => logger.debug({ error: String(error) }, "could not remove an expired join token"),
      );
    }
  }
}
