import { Command } from "@reddwarf/daemon";
import fc from "fast-check";
import { credentialsFor, credentialsFromSecret, parseDockerConfig } from "../../src/images/credentials";
import { imageFlags } from "../../src/images/flags";
import { formatReference, parseReference } from "../../src/images/reference";
import { endpointsFor } from "../../src/images/registry/endpoints";
import { parseChallenge } from "../../src/images/registry/login";

const DIGEST = `sha256:${"a".repeat(64)}`;
const base64 = (text) => Buffer.from(text).toString("base64");

describe("references", () => {
  test.each([
    ["nginx", "docker.io/library/nginx:latest"],
    ["nginx:1.27", "docker.io/library/nginx:1.27"],
    ["team/app", "docker.io/team/app:latest"],
    ["index.docker.io/nginx", "docker.io/library/nginx:latest"],
    ["localhost/app", "localhost/app:latest"],
    ["localhost:5000", "docker.io/library/localhost:5000"],
    ["Example.COM:5000/a/b__c/d--e:V1", "example.com:5000/a/b__c/d--e:V1"],
    ["[::1]:5000/app", "[::1]:5000/app:latest"],
    [`app:1@${DIGEST}`, `docker.io/library/app@${DIGEST}`],
  ])("%s is %s", (text, full) => expect(formatReference(parseReference(text))).toBe(full));

  test.each([
    ["", "lower-case"],
    ["Nginx", "lower-case"],
    ["a b", "lower-case"],
    ["app\n", "lower-case"],
    ["example.com/../app", "lower-case"],
    ["example.com/app?x=1", "lower-case"],
    ["app:", "a tag has"],
    ["app:-x", "a tag has"],
    ["app@sha256:abc", "a digest is"],
    ["user@example.com/app", "a digest is"],
    ["example.com:99999/app", "is no host"],
    ["https://example.com/app", "scheme"],
    ["a".repeat(256), "longer than 255"],
  ])("%j is refused", (text, problem) => {
    expect(() => parseReference(text)).toThrow(
      expect.objectContaining({ reason: "InvalidImageName", message: expect.stringContaining(problem) }),
    );
  });

  test("a full name parses to itself", () => {
    const piece = fc.constantFrom("a", "b0", ".", "/", ":", "-", "_", "5000", "localhost", `@${DIGEST}`);
    const parses = (text) => {
      try {
        return parseReference(text);
      } catch {
        return undefined;
      }
    };
    const references = fc
      .array(piece)
      .map((pieces) => parses(pieces.join("")))
      .filter(Boolean);
    fc.assert(
      fc.property(references, (reference) =>
        expect(parseReference(formatReference(reference))).toEqual(reference),
      ),
      { seed: 1 },
    );
  });
});

describe("credentials", () => {
  const secret = (type, config) => ({
    metadata: { name: "login" },
    type: `kubernetes.io/${type}`,
    data: { [`.${type}`]: base64(typeof config === "string" ? config : JSON.stringify(config)) },
  });

  test("come from both kinds of Secret", () => {
    const auths = {
      "https://index.docker.io/v1/": { auth: base64("me:pass:word") },
      "example.com/team/": { username: "you", password: "p", identitytoken: "t" },
      "helped.example.com": {},
    };
    const want = [
      { scope: "docker.io", username: "me", password: "pass:word" },
      { scope: "example.com/team", username: "you", password: "p", identityToken: "t" },
    ];
    expect(credentialsFromSecret(secret("dockerconfigjson", { auths }))).toEqual(want);
    expect(credentialsFromSecret(secret("dockercfg", auths))).toEqual(want);
    expect(credentialsFromSecret(secret("tls", auths))).toEqual([]);
  });

  test("that are malformed are named, and never quoted", () => {
    expect(() => credentialsFromSecret(secret("dockercfg", "hunter2"))).toThrow(
      /^\.dockercfg of Secret login is not valid JSON$/,
    );
    expect(() => parseDockerConfig(JSON.stringify({ auths: { h: { auth: base64("x") } } }), "f")).toThrow(
      'in f, the auth of "h" is not',
    );
  });

  test.each([
    ["example.com", "example.com", true],
    ["example.com", "example.com:5000", false],
    ["example.com", "example.com.other.test", false],
    ["*.example.com", "eu.example.com", true],
    ["*.example.com", "a.eu.example.com", false],
    ["*.example.com", "example.com", false],
    ["eu-*-a.example.*", "eu-west-a.example.org", true],
    ["ab*b.example.com", "ab.example.com", false],
    ["example.com:*", "example.com:5000", false],
    ["example.com/team", "example.com", true],
    ["example.com/te", "example.com", false],
    ["example.com/team/app/more", "example.com", false],
  ])("for %s apply to %s/team/app: %s", (scope, host, applies) => {
    expect(credentialsFor([{ scope }], host, "team/app")).toHaveLength(Number(applies));
  });

  test("are tried from the most specific", () => {
    const scopes = ["a.example.com/team", "a.example.com", "*.example.com"];
    const all = scopes.toReversed().map((scope) => ({ scope }));
    expect(credentialsFor(all, "a.example.com", "team/app").map(({ scope }) => scope)).toEqual(scopes);
  });
});

function parseFlags(...args) {
  const command = new Command().exitOverride().configureOutput({ writeErr() {} });
  for (const option of imageFlags()) command.addOption(option);
  return command.parse(args, { from: "user" }).opts();
}

describe("endpoints", () => {
  const endpoints = (name, ...args) =>
    endpointsFor(parseReference(name), [{ scope: "docker.io", username: "hub" }], parseFlags(...args));
  const summary = ({ origins, repository, credential }) =>
    [...origins, repository, credential?.username ?? "-"].join(" ");
  const HUB = "https://registry-1.docker.io library/nginx hub";
  const MIRRORS = ["--registry-mirrors", "docker.io=https://m.test/hub,quay.test=https://q.test"];

  test.each([
    [["nginx"], [HUB]],
    [
      ["nginx", ...MIRRORS],
      ["https://m.test hub/library/nginx -", HUB],
    ],
    [["nginx", ...MIRRORS, "--registry-mirrors-only"], ["https://m.test hub/library/nginx -"]],
    [["r.test/a", ...MIRRORS, "--registry-mirrors-only"], ["https://r.test a -"]],
    [["127.0.0.1:5000/a"], ["https://127.0.0.1:5000 http://127.0.0.1:5000 a -"]],
    [["127.0.0.1.test/a"], ["https://127.0.0.1.test a -"]],
    [["r.test:80/a", "--insecure-registries", "r.test:80"], ["https://r.test:80 http://r.test:80 a -"]],
    [["r.test:81/a", "--insecure-registries", "r.test"], ["https://r.test:81 a -"]],
  ])("for %j", (args, want) => expect(endpoints(...args).map(summary)).toEqual(want));

  test.each([
    ["r.test/a", "http://r.test", false],
    ["r.test/a", "http://127.0.0.1:8080", false],
    ["r.test/a", "http://named.test", true],
    ["localhost:1/a", "http://127.0.0.1:2", true],
    ["localhost:1/a", "http://r.test", false],
  ])("a pull of %s may be sent to %s: %s", (name, url, allowed) => {
    expect(endpoints(name, "--insecure-registries", "named.test")[0].mayBeInsecure(new URL(url))).toBe(
      allowed,
    );
  });
});

test.each([
  ["--registry-mirrors", "https://m.test"],
  ["--registry-mirrors", "docker.io=https://me:secret@m.test"],
  ["--insecure-registries", "http://r.test"],
  ["--max-image-size", "1GB"],
  ["--max-image-size", "0"],
  ["--image-gc-high-threshold", "101"],
])("%s %s is refused", (...args) => expect(() => parseFlags(...args)).toThrow("It must"));

test.each([
  [
    'Bearer realm="https://a.test/t",scope="repository:a:pull,push"',
    "bearer",
    { realm: "https://a.test/t", scope: "repository:a:pull,push" },
  ],
  ['Basic realm="a \\"b\\"", BEARER Realm=https://a.test', "bearer", { realm: "https://a.test" }],
  ["Negotiate, Basic", "basic", {}],
])("the challenge %s is understood", (header, scheme, parameters) => {
  expect(parseChallenge(header)).toEqual({ scheme, parameters: new Map(Object.entries(parameters)) });
});
