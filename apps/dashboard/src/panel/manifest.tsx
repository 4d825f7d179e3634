import { type ApiObject, apiVersionOf, holdsSecrets, masked, qualifiedName } from "@reddwarf/core";
import yaml from "yaml";
import type { Shown } from "./overview";

/** A screen is often shared, so a Secret's values never reach it. */
export function concealed({ resource, object }: Shown): ApiObject {
  return holdsSecrets(qualifiedName(resource)) ? masked(object) : object;
}

export function Manifest(shown: Shown) {
  const whole = { apiVersion: apiVersionOf(shown.resource), kind: shown.resource.kind, ...concealed(shown) };
  return (
    <pre class="code" role="group" aria-label="YAML" tabIndex={0}>
      {yaml.stringify(whole, { lineWidth: 0, indentSeq: false })}
    </pre>
  );
}
