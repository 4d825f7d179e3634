import fc from "fast-check";
import { createLogger, redact } from "../src";

const SECRET = "pL4nted5ecret";

function written(format, log, { isTTY = false } = {}) {
  let text = "";
  log(createLogger("debug", format, { isTTY, hasColors: () => false, write: (line) => (text += line) }));
  return text;
}

const thrownBy = (work) => {
  try {
    return work();
  } catch (error) {
    return error;
  }
};

test.each([
  [`redis://:${SECRET}@10.0.0.1:6379/0`, "redis://:[redacted]@10.0.0.1:6379/0"],
  [`http://me:a@b/${SECRET}@proxy:3128 is down`, "http://me:[redacted]@proxy:3128 is down"],
  [`Authorization: Bearer ${SECRET}`, "Authorization: Bearer [redacted]"],
  [`sent Basic ${SECRET}==`, "sent Basic [redacted]"],
  [`got eyJhbGciOiJFUzI1.eyJzdWIiOiJh.${SECRET}.`, "got [redacted]."],
  [`join with 0123abcd.${"5e".repeat(16)}`, "join with 0123abcd.[redacted]"],
  [`base64url.bearer.authorization.k8s.io.${SECRET}`, "base64url.bearer.authorization.k8s.io.[redacted]"],
  [`-----BEGIN EC PRIVATE KEY-----\n${SECRET}\n-----END EC PRIVATE KEY-----!`, "[redacted]!"],
  [`-----BEGIN PRIVATE KEY-----\n${SECRET}`, "[redacted]"],
  [`GET /blob?X-Amz-Signature=${SECRET}&size=1`, "GET /blob?X-Amz-Signature=[redacted]&size=1"],
  [`DB_PASSWORD=${SECRET} run`, "DB_PASSWORD=[redacted] run"],
  [`{"auths":{"r":{"auth":"${SECRET}"}}}`, '{"auths":{"r":{"auth":"[redacted]"}}}'],
  [`data[pin]: Invalid value: "${SECRET}": too long`, "data[pin]: Invalid value: [redacted]: too long"],
  [String(thrownBy(() => JSON.parse(SECRET))), "SyntaxError: Unexpected token [redacted]"],
])("redacts %j", (text, expected) => expect(redact(text)).toBe(expected));

test.each([
  "https://10.0.0.1:6443/api/v1/namespaces/default/secrets/token",
  `https://registry:5000/app@sha256:${"ab".repeat(32)}`,
  "the registry wants Basic authentication",
  'secrets "db" not found',
])("leaves %j", (text) => expect(redact(text)).toBe(text));

test.each(["json", "text"])("%s holds no secret of a field, a child's field, or an error", (format) => {
  const cause = new Error(`cannot reach redis://:${SECRET}@host`);
  const err = Object.assign(new Error("WRONGPASS", { cause }), { command: { name: "auth", args: [SECRET] } });
  const text = written(format, (logger) => {
    logger
      .child({ token: SECRET })
      .error({ err, error: err, secret: { data: SECRET } }, `password=${SECRET}`);
    logger.info(
      { request: { headers: { authorization: SECRET } }, object: { stringData: { a: SECRET } } },
      "",
    );
  });
  expect(text).toMatch(/WRONGPASS.*caused by Error: cannot reach/s);
  expect(text).not.toContain(SECRET);
});

test("a terminal gets text, and anything else JSON", () => {
  const log = (logger) =>
    logger.child({ daemon: "agent" }).warn({ pod: "a/b", error: "no\nway", n: 1 }, "oh");
  expect(written("auto", log, { isTTY: true })).toMatch(
    /^\d\d:\d\d:\d\d\.\d{3} WARN {2}agent: oh {2}pod=a\/b {2}error="no\\nway" {2}n=1\n$/,
  );
  expect(JSON.parse(written("auto", log))).toMatchObject({ level: "warn", msg: "oh", error: "no\nway" });
});

test("no text can end its line or speak to the terminal", () => {
  const unit = fc.constantFrom(...'\n\r\x1b\x07\x9b\u202e\u2028\\"a ');
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      const log = (logger) => logger.info({ [`k${text}`]: text }, text);
      for (const format of ["json", "text"])
        expect(written(format, log).slice(0, -1)).not.toMatch(/[\p{Cc}\u202e\u2028]/u);
      expect(JSON.parse(written("json", log)).msg).toBe(text);
    }),
    { seed: 1 },
  );
});
