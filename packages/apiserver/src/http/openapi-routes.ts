import type { Resource } from "@reddwarf/core";
import { type Response, Router } from "express";
import type { OpenApiDocuments } from "../openapi/documents";
import { noSuchRoute } from "../rest/errors";
import type { Endpoint } from "../rest/request";

const V2_PROTOBUF = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";

export function openApiRoutes(endpoints: readonly Endpoint[]): Router {
  let documents: Promise<OpenApiDocuments> | undefined;
  const load = () => (documents ??= loadDocuments(endpoints));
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
  // Our own group has no published structure.
  const described = endpoints.filter(
    ({ resource, hasNoSchema }) => resource.group !== "reddwarf.io" && !hasNoSchema,
  );
  return new OpenApiDocuments(
    described.map(({ resource, subresource, body = resource, handlers }) => ({
      resource: resource as Resource,
      subresource,
      body: body as Resource,
      verbs: Object.keys(handlers),
    })),
  );
}
