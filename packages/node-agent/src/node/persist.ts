import { backoffMs, type Logger, pause } from "@reddwarf/client";
import { StatusError } from "@reddwarf/core";
import { UserError } from "@reddwarf/daemon";

const RETRY = { firstMs: 100, maxMs: 5000 };
const REFUSALS = [400, 401, 403, 422];

/** Repeats a step of start-up for as long as the API server is away. A refusal ends the agent, with its cause. */
export async function persist<T>(
  nodeName: string,
  { logger, signal }: { logger: Logger; signal: AbortSignal },
  step: () => Promise<T>,
): Promise<T> {
  for (let failures = 1; ; failures++) {
    try {
      return await step();
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof UserError) throw error;
      if (error instanceof StatusError && REFUSALS.includes(error.code)) {
        throw new UserError(`the API server refuses the node ${nodeName}: ${error.message}`);
      }
      logger.warn({ error: String(error) }, "could not register the node; retrying");
      await pause(backoffMs(RETRY, failures), signal);
    }
  }
}
