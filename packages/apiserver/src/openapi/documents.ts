import { createHash } from "node:crypto";
import { type JsonObject, KUBERNETES_VERSION } from "@reddwarf/core";
import { describePaths, groupPath, type Route } from "./paths";
import { Schemas } from "./schemas";

const INFO = { title: "Reddwarf", version: KUBERNETES_VERSION.gitVersion };

const encode = (document: JsonObject) => Buffer.from(JSON.stringify(document));

/** A document takes milliseconds to build and clients keep it by its hash, so only the hashes stay in memory. */
export class OpenApiDocuments {
  private index: Buffer | undefined;

  constructor(private readonly routes: readonly Route[]) {}

  v3Index(): Buffer {
    const entry = (path: string) => {
      const hash = createHash("sha256")
        .update(this.v3(path) ?? "")
        .digest("hex");
      return [path, { serverRelativeURL: `/openapi/v3/${path}?hash=${hash}` }] as const;
    };
    const paths = new Set(this.routes.map(({ resource }) => groupPath(resource)));
    return (this.index ??= encode({ paths: Object.fromEntries([...paths].map(entry)) }));
  }

  /** `path` is `api/v1` or `apis/GROUP/VERSION`. */
  v3(path: string): Buffer | undefined {
    const routes = this.routes.filter(({ resource }) => groupPath(resource) === path);
    if (routes.length === 0) return undefined;
    const schemas = new Schemas("v3");
    const paths = describePaths(routes, schemas);
    return encode({ openapi: "3.0.0", info: INFO, paths, components: { schemas: schemas.byId } });
  }

  v2Json(): Buffer {
    return encode(this.v2());
  }

  async v2Protobuf(): Promise<Buffer> {
    const { encodeV2 } = await import("./v2-protobuf");
    return encodeV2(this.v2());
  }

  private v2(): JsonObject {
    const schemas = new Schemas("v2");
    return {
      swagger: "2.0",
      info: INFO,
      paths: describePaths(this.routes, schemas),
      definitions: schemas.byId,
    };
  }
}
