// Every object of a built-in kind in the manifests below REDDWARF_MANIFESTS is stored as Kubernetes stores it,
// and applying it again changes nothing.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { kindOf } from "../packages/apiserver/test/kinds/samples";
import { withoutDeclared } from "./differences";
import { play } from "./harness/cases";
import { expectAgreement } from "./harness/essence";
import { useServers } from "./harness/servers";
import { apply, given, type Step } from "./harness/steps";
import { unsettled } from "./kinds/samples";

const directory = process.env.REDDWARF_MANIFESTS || join(__dirname, "../examples");
const servers = useServers({ controllers: false });

/** A chart's templates are no YAML, and are passed over like the objects of other kinds. */
function objectsIn(file: string) {
  const text = readFileSync(join(directory, file), "utf8");
  if (/(^|: |- )\s*\{\{/m.test(text)) return [];
  const objects = parseAllDocuments(text, { version: "1.1" }).map((document) => document.toJS());
  return objects.filter((object) => object?.apiVersion && object.metadata?.name && kindOf(object));
}

/** In the suite's namespace or under a name of the suite's, so that nothing of the peer's own is touched. */
function adopted(object) {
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

const rows = readdirSync(directory, { recursive: true })
  .filter((file) => /\.(ya?ml|json)$/.test(file))
  .flatMap((file) =>
    objectsIn(file).map((object) => [file, object.kind, object.metadata.name, adopted(object)]),
  );

test.each(rows)("%s: %s %s", async (file, _kind, _name, object) => {
  const account = object.kind === "Pod" && object.spec.serviceAccountName;
  const scene = account ? [given({ kind: "ServiceAccount", metadata: { name: account } })] : [];
  const { lines, theirs } = await play(servers, [...scene, apply("kubectl", object), appliedAgain(object)]);
  expectAgreement(withoutDeclared(file, lines));
  expect(theirs.code).toBe(200);
});
