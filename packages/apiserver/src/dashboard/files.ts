import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { StatusError } from "@reddwarf/core";
import express, { type RequestHandler } from "express";

const HEADERS = {
  "content-security-policy":
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
};

/** The dashboard's static files, which hold nothing of the cluster. */
export function dashboardFiles(directory = besideProgram("ui")): RequestHandler[] {
  return [
    express.static(directory, {
      cacheControl: false,
      setHeaders(response, path) {
        response.set(HEADERS);
        // A browser asks each time, so that an upgrade shows at once. A page is never kept, signed in or not.
        response.set("cache-control", path.endsWith(".html") ? "no-store" : "no-cache");
      },
    }),
    ({ path }) => {
      const why = path === "/" ? "this API server was built without the dashboard" : "no such file";
      throw new StatusError(404, "NotFound", why);
    },
  ];
}

/** A package manager starts the program through a link. */
function besideProgram(name: string): string {
  return join(dirname(realpathSync(process.argv[1] ?? ".")), name);
}
