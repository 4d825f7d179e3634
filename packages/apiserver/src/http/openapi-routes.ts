import type { Resource } from "@reddwarf/core";
import { type Response, Router } from "express";
import type { OpenApiDocuments } from "../openapi/documents";
import { isCustom } from "../schema/table";
import { noSuchRoute } from "../rest/errors";
import type { Endpoint } from "../rest/request";
import type { Catalog } from "./catalog";

const V2_PROTOBUF = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";

export function openApiRoutes(catalog: Catalog): Router {
  const load = catalog.derive(loadDocuments);
  const sendJson = (response: Response, document: Buffer | undefined) => {
    if (!document) throw noSuchRoute();
    response.type("json").send(document);
  };
  return Router()
    .get("/v3", async (_request, response) => sendJson(response, (await load()).v3Index()))
    .get("/v3/*path", async ({ params }, response) =>
      sendJson(response, (await load()).v3([params.path].flat().join("/"))),
    )
    .get("/v2", async ({ headers }, response) => {
      response.vary("Accept");
      if (headers.accept?.includes("+protobuf"))
        response.type(V2_PROTOBUF).send(await (await load()).v2Protobuf());
      else sendJson(response, (await load()).v2Json());
    });
}

async function loadDocuments(endpoints: readonly Endpoint[]): Promise<OpenApiDocuments> {
  const { OpenApiDocuments } = await import("../openapi/documents");
  // What our own group has beside its custom kinds has no published structure.
  const described = endpoints.filter(
    ({ resource, hasNoSchema }) => (resource.group !== "reddwarf.io" || isCustom(resource)) && !hasNoSchema,
  );
  return new OpenApiDocuments(
    described.map(({ resource, subresource, body = resource, custom, handlers }) => ({
      listKind: custom?.listKind,
      resource: resource as Resource,
      subresource,
      body: body as Resource,
      verbs: Object.keys(handlers),
    })),
  );
}
