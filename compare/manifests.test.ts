// Every object in the manifests below REDDWARF_MANIFESTS is stored as Kubernetes stores it, and applying it again
// changes nothing. A custom object needs its CRD to be among them, and may be one that both refuse.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { changed, kindOf } from "../packages/apiserver/test/kinds/samples";
import { withoutDeclared } from "./differences";
import { play } from "./harness/cases";
import { defined } from "./harness/custom";
import { expectAgreement } from "./harness/essence";
import { useServers } from "./harness/servers";
import { apply, applyAt, given, post, type Step } from "./harness/steps";
import { unsettled } from "./kinds/samples";

const directory = process.env.REDDWARF_MANIFESTS || join(__dirname, "../examples");
const servers = useServers({ controllers: false });

/** A chart's templates are no YAML, and are passed over. */
function objectsIn(file: string) {
  const text = readFileSync(join(directory, file), "utf8");
  if (/(^|: |- )\s*\{\{/m.test(text)) return [];
  const objects = parseAllDocuments(text, { version: "1.1" }).map((document) => document.toJS());
  return objects.filter((object) => object?.apiVersion && object.metadata?.name);
}

const isDefinition = ({ kind }) => kind === "CustomResourceDefinition";

/** In the suite's namespace or under a name of the suite's, so that nothing of the peer's own is touched. */
function adopted(object) {
  if (isDefinition(object)) {
    const group = `$name.${object.spec.group}`;
    return changed(object, { "spec.group": group, "metadata.name": `${object.spec.names.plural}.${group}` });
  }
  const place = kindOf(object).resource.namespaced ? { namespace: "$ns" } : { name: "$name" };
  return { ...object, metadata: { ...object.metadata, ...place } };
}

const appliedAgain =
  (object): Step =>
  async (session) => {
    const before = session.last.body;
    await unsettled(apply("kubectl", object))(session);
    // Reddwarf runs no controllers here, so nothing else can have written.
    // An object that nobody owns a field of gets its first entry now, on both.
    if (session.server === servers.ours && before.metadata.managedFields)
      expect(session.last.body).toEqual(before);
  };

const found = readdirSync(directory, { recursive: true })
  .filter((file) => /\.(ya?ml|json)$/.test(file))
  .flatMap((file) => objectsIn(file).map((object) => ({ file, object })));
const rows = found
  .filter(({ object }) => kindOf(object))
  .map(({ file, object }) => [file, object.kind, object.metadata.name, adopted(object)]);

test.each(rows)("%s: %s %s", async (file, _kind, _name, object) => {
  const account = object.kind === "Pod" && object.spec.serviceAccountName;
  const scene = account ? [given({ kind: "ServiceAccount", metadata: { name: account } })] : [];
  // Kubernetes' controllers are still at work on a new CRD's status.
  const first = isDefinition(object) ? unsettled(apply("kubectl", object)) : apply("kubectl", object);
  const { lines, theirs } = await play(servers, [...scene, first, appliedAgain(object)]);
  expectAgreement(withoutDeclared(file, lines));
  expect(theirs.code).toBe(200);
});

for (const { file: source, object: crd } of found.filter(({ object }) => isDefinition(object))) {
  const { group, names, scope } = crd.spec;
  const samples = found.filter(
    ({ object }) => object.kind === names.kind && object.apiVersion.startsWith(`${group}/`),
  );
  for (const { file, object } of samples) {
    test(`${file}: ${names.kind} ${object.metadata.name}, under ${source}`, async () => {
      const sample = changed(object, {
        apiVersion: `$name.${object.apiVersion}`,
        "metadata.namespace": scope === "Cluster" ? null : "$ns",
      });
      const path = `/apis/${sample.apiVersion}${scope === "Cluster" ? "" : "/namespaces/$ns"}/${names.plural}`;
      const applied = applyAt(`${path}/${object.metadata.name}?fieldManager=kubectl`, sample);
      const appliedIfValid: Step = async (session) => {
        if (session.last.code !== 201) return;
        await applied(session);
        const { resourceVersion } = session.last.body.metadata;
        await applied(session);
        if (session.server === servers.ours)
          expect(session.last.body.metadata.resourceVersion).toBe(resourceVersion);
      };
      const offers = ["Warn", "Strict"].map((mode) =>
        post(`${path}?dryRun=All&fieldValidation=${mode}`, sample),
      );
      const { lines } = await play(servers, [defined(adopted(crd)), ...offers, appliedIfValid]);
      expectAgreement(withoutDeclared(file, lines));
    });
  }
}
