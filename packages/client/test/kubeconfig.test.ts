import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory } from "@reddwarf/testing";
import { loadKubeconfig } from "../src";

const directory = scratchDirectory();
afterAll(() => rmSync(directory, { recursive: true }));

function load(text) {
  writeFileSync(join(directory, "kubeconfig"), text);
  return loadKubeconfig(join(directory, "kubeconfig"));
}

const aKubeconfig = ({ cluster = {}, user = {} }) =>
  JSON.stringify({
    "current-context": "a",
    contexts: [{ name: "a", context: { cluster: "a", user: "a" } }],
    clusters: [{ name: "a", cluster: { server: "https://127.0.0.1:1", ...cluster } }],
    users: [{ name: "a", user }],
  });

test("reads the current context", async () => {
  expect(await load(aKubeconfig({ user: { token: "t" } }))).toMatchObject({ token: "t" });
});

test.each([
  ["an empty file", "", /has no current-context$/],
  ["a tab", "a:\n\tb: c", /line 2, column 1$/],
  ["a server that is no URL", aKubeconfig({ cluster: { server: "https://HOST:PORT" } }), /not an https/],
  [
    "the output of kubectl config view",
    aKubeconfig({ cluster: { "certificate-authority-data": "DATA+OMITTED" } }),
    /certificate-authority holds no certificate/,
  ],
  ["a key alone", aKubeconfig({ user: { "client-key-data": "YQ==" } }), /both/],
  [
    "a damaged certificate",
    aKubeconfig({ user: { "client-certificate-data": "YQ==", "client-key-data": "YQ==" } }),
    /is damaged/,
  ],
])("refuses %s", (_name, text, cause) => expect(load(text)).rejects.toThrow(cause));
