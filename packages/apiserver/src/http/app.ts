import { DASHBOARD_PATH, KUBERNETES_VERSION, StatusError } from "@reddwarf/core";
import type { DaemonContext } from "@reddwarf/daemon";
import express, { type ErrorRequestHandler, type Express, type Request, type Response } from "express";
import { dashboardFiles } from "../dashboard/files";
import { badRequest, noSuchRoute } from "../rest/errors";
import { type Observed, reportOn } from "../self-report";
import { STATUS_PATH } from "../server-status";
import { parseAccept } from "./accept";
import type { Catalog } from "./catalog";
import { Discovery } from "./discovery";
import { HEALTH_PATHS, healthRoutes } from "./health-routes";
import { openApiRoutes } from "./openapi-routes";

const AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
const OTHER_PATHS = [...HEALTH_PATHS, "/metrics", "/openapi/v2", "/openapi/v3", "/version"];
const GO_ARCHITECTURES: Readonly<Record<string, string>> = { x64: "amd64", ia32: "386" };

/** The paths that name no resource: discovery, OpenAPI, health, metrics, the dashboard. Callers are authorized before. */
export function createApp(
  catalog: Catalog,
  documents: Readonly<Record<string, object>>,
  observed: Observed,
  { metrics, logger, signal }: DaemonContext,
  uiDir: string | undefined,
): Express {
  const app = express().disable("x-powered-by").enable("case sensitive routing");
  const discovery = catalog.derive(
    (endpoints) => new Discovery(endpoints, () => catalog.aggregator.remotes()),
  );
  app.use(["/apis", "/openapi"], async (_request, _response, next) => {
    await catalog.catchUp();
    next();
  });

  app.get("/", (_request, response) =>
    response.json({ paths: [...discovery().paths(), ...Object.keys(documents), ...OTHER_PATHS].sort() }),
  );
  app.get("/api", (request, response) => {
    sendDiscovery(
      request,
      response,
      discovery().aggregated("core"),
      discovery().coreVersions(request.headers.host ?? ""),
    );
  });
  app.get("/apis", (request, response) =>
    sendDiscovery(request, response, discovery().aggregated("named"), discovery().groupList()),
  );
  app.get("/api/:version", ({ params }, response) =>
    response.json(found(discovery().resourceList("", params.version))),
  );
  app.get("/apis/:group", ({ params }, response) => response.json(found(discovery().group(params.group))));
  app.get("/apis/:group/:version", ({ params }, response) =>
    response.json(found(discovery().resourceList(params.group, params.version))),
  );
  app.use("/openapi", openApiRoutes(catalog));
  for (const [path, document] of Object.entries(documents))
    app.get(path, (_request, response) => response.json(document));

  const platform = `${process.platform}/${GO_ARCHITECTURES[process.arch] ?? process.arch}`;
  app.get("/version", (_request, response) =>
    response.json({ ...KUBERNETES_VERSION, compiler: `node ${process.version}`, platform }),
  );
  app.use(healthRoutes(observed.store, signal));
  app.get(STATUS_PATH, async (_request, response) => response.json(await reportOn(observed)));
  app.get("/metrics", async (_request, response) => {
    const { contentType, text } = await metrics.render();
    response.type(contentType).send(text);
  });
  app.use(DASHBOARD_PATH, dashboardFiles(uiDir));

  app.use(() => {
    throw noSuchRoute();
  });
  app.use(((error: unknown, { path }, response, _next) => {
    const known = error instanceof URIError ? badRequest(error.message) : error;
    if (!(known instanceof StatusError)) logger.error({ err: error, path }, "a request failed");
    const status =
      known instanceof StatusError ? known : new StatusError(500, "InternalError", String(error));
    response.status(status.code).json(status.toStatus());
  }) satisfies ErrorRequestHandler);
  return app;
}

function found(document: object | undefined): object {
  if (!document) throw noSuchRoute();
  return document;
}

function sendDiscovery(request: Request, response: Response, aggregated: object, plain: object): void {
  const wantsAggregated = parseAccept(request.headers.accept ?? "").some(
    ({ parameters }) => parameters.as === "APIGroupDiscoveryList" && parameters.v === "v2",
  );
  response.vary("Accept");
  // As bytes, since clients compare this type exactly and express would add a charset for text.
  if (wantsAggregated)
    response.setHeader("content-type", AGGREGATED).send(Buffer.from(JSON.stringify(aggregated)));
  else response.json(plain);
}
