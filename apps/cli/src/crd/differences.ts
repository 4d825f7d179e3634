// How one bundle of CRDs differs from another. A change is breaking if a client or an object that worked may not.
import {
  type CustomResourceDefinitionSpec as Spec,
  type CustomResourceDefinitionVersion as Version,
  jsonEqual,
} from "@reddwarf/core";
import { type Difference, changed, inEither, memberChanges } from "./difference";
import { schemaDifferences } from "./schema-differences";

/** Kinds are matched by their name, so that a changed plural or group shows as such. */
export function bundleDifferences(before: readonly Spec[], after: readonly Spec[]): Difference[] {
  const isAmbiguous = (kind: string) =>
    [before, after].some((bundle) => bundle.filter(({ names }) => names.kind === kind).length > 1);
  const byKind = (bundle: readonly Spec[]) =>
    new Map(
      bundle.map((spec) => [spec.names.kind + (isAmbiguous(spec.names.kind) ? `.${spec.group}` : ""), spec]),
    );
  return inEither(byKind(before), byKind(after), "kind", kindDifferences);
}

function kindDifferences(before: Spec, after: Spec, kind: string): Difference[] {
  const [was, is] = [namesOf(before), namesOf(after)];
  const byName = ({ versions }: Spec) =>
    new Map(versions.map((version) => [`${kind} ${version.name}`, version]));
  return [
    ...(["group", "plural", "singular", "listKind", "scope"] as const).flatMap((name) =>
      changed(kind, name, was[name], is[name], true),
    ),
    ...memberChanges(kind, "short name", was.shortNames, is.shortNames),
    ...memberChanges(kind, "category", was.categories, is.categories),
    ...changed(kind, "conversion", was.conversion, is.conversion, false),
    ...inEither(byName(before), byName(after), "version", versionDifferences),
  ];
}

/** With the server's defaults, so that a bundle equals what the server gives back for it. */
function namesOf({ group, scope, names, conversion = { strategy: "None" } }: Spec) {
  const { kind, singular = kind.toLowerCase(), listKind = `${kind}List` } = names;
  return { ...names, group, scope, singular, listKind, conversion };
}

function versionDifferences(before: Version, after: Version, where: string): Difference[] {
  const subresources = (version: Version) => Object.keys(version.subresources ?? {});
  const selectable = (version: Version) => version.selectableFields?.map(({ jsonPath }) => jsonPath);
  const [oldScale, newScale] = [before.subresources?.scale, after.subresources?.scale];
  const gainsStatus = !before.subresources?.status && after.subresources?.status;
  const hasSameColumns = jsonEqual(
    before.additionalPrinterColumns ?? [],
    after.additionalPrinterColumns ?? [],
  );
  return [
    ...changed(where, "served", before.served, after.served, !after.served),
    ...changed(where, "storage", before.storage, after.storage, false),
    ...changed(where, "deprecated", before.deprecated ?? false, after.deprecated ?? false, false),
    ...changed(where, "deprecationWarning", before.deprecationWarning, after.deprecationWarning, false),
    ...memberChanges(where, "subresource", subresources(before), subresources(after)).map((difference) =>
      // A status that was written with the object is from then on ignored there.
      gainsStatus && difference.what.includes("status") ? { ...difference, isBreaking: true } : difference,
    ),
    ...(oldScale && newScale ? changed(where, "scale", oldScale, newScale, true) : []),
    ...memberChanges(where, "selectable field", selectable(before), selectable(after)),
    ...(hasSameColumns ? [] : [{ where, what: "printer columns changed", isBreaking: false }]),
    ...schemaDifferences(
      before.schema?.openAPIV3Schema ?? {},
      after.schema?.openAPIV3Schema ?? {},
      `${where} `,
    ),
  ];
}
