import { getOwn, StatusError } from "@reddwarf/core";
import { Router } from "express";
import { noSuchRoute } from "../rest/errors";
import type { Store } from "../store/store";
import { splitTarget } from "./exchange";

/** By name. A check fails by throwing. */
type Checks = Readonly<Record<string, () => unknown>>;

export const HEALTH_PATHS = ["/healthz", "/livez", "/readyz"];

/** Each path runs its checks, less any `?exclude=`, and names them for `?verbose`. Below it is each check alone. */
export function healthRoutes(store: Store, signal: AbortSignal): Router {
  const live: Checks = { ping: () => undefined };
  const ready: Checks = {
    ...live,
    shutdown() {
      if (signal.aborted) throw new StatusError(503, "ServiceUnavailable", "the server is shutting down");
    },
    redis: () => store.sync(),
  };

  const router = Router({ caseSensitive: true });
  for (const path of HEALTH_PATHS) {
    const checks = path === "/livez" ? live : ready;
    router.get(path, async ({ url }, response) => {
      const { query } = splitTarget(url);
      const lines = [];
      for (const [name, check] of Object.entries(checks)) {
        const isExcluded = query.getAll("exclude").includes(name);
        if (!isExcluded) await check();
        lines.push(`[+]${name} ${isExcluded ? "excluded: ok" : "ok"}\n`);
      }
      response
        .type("text")
        .send(query.has("verbose") ? `${lines.join("")}${path.slice(1)} check passed\n` : "ok");
    });
    router.get(`${path}/:name`, async ({ params }, response) => {
      const check = getOwn(checks, params.name);
      if (!check) throw noSuchRoute();
      await check();
      response.type("text").send("ok");
    });
  }
  return router;
}
