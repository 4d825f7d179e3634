import {
  type ApiObject,
  type CustomResourceDefinitionVersion,
  isJsonObject,
  type JSONSchemaProps,
  type Json,
} from "@reddwarf/core";
import type { ObjectShape } from "../../managed-fields/shape";
import { type Normalized, NormalizeError } from "../../schema/normalize";
import type { CustomStructure } from "../../schema/table";
import { applyDefaults } from "./defaults";
import { rootNode, type SchemaNode } from "./node";
import { prune } from "./prune";
import { objectShapeOf } from "./shape";

/** The schema of one version of a CRD. Each part is compiled once, when an object first needs it. */
export class VersionSchema implements CustomStructure {
  readonly source: JSONSchemaProps;
  private knownRoot: SchemaNode | undefined;
  private knownShape: ObjectShape | undefined;

  constructor(version: CustomResourceDefinitionVersion) {
    this.source = version.schema?.openAPIV3Schema ?? {};
  }

  get root(): SchemaNode {
    return (this.knownRoot ??= rootNode(this.source));
  }

  get shape(): ObjectShape {
    return (this.knownShape ??= objectShapeOf(this.root));
  }

  normalize(input: Json): Normalized {
    if (input !== null && !isJsonObject(input)) throw new NormalizeError("", "expected an object");
    return prune(this.root, { metadata: null, ...input });
  }

  pruned(object: ApiObject): ApiObject {
    return this.normalize(object as unknown as Json).object as unknown as ApiObject;
  }

  withDefaults(object: ApiObject): ApiObject {
    applyDefaults(this.root, object);
    return object;
  }
}
