import { readRedisUrl } from "../../src/store/redis/url";

test.each([
  ["redis://localhost", "localhost"],
  ["rediss://me:s%2Fcret@[::1]:7000/3", "[::1]:7000"],
  ["redis://:s@cret@localhost:7000/", "localhost:7000"],
  ["redis+sentinel://:s@cret@a,b:1,[::1]/main/2", "a,b:1,[::1]"],
  ["unix:///a%20b/redis.sock", "/a b/redis.sock"],
])("%s is at %s", (url, place) => expect(readRedisUrl(url).place).toBe(place));

test.each([
  "localhost:6379",
  "redis://",
  "redis://localhost/first",
  "redis+sentinel://a,b",
  "redis+sentinel://a,,b/main",
  "redis+sentinel://a:port/main",
  "unix://redis.sock",
  "unix://run/redis.sock",
  "unix:///redis.sock?db=1",
])("refuses %s", (url) => expect(() => readRedisUrl(url)).toThrow(/must look like/));

test.each(["a@secret/b", "a@secret#b", "a@secret?b", "secret%", "secret/"])(
  "refuses the unescaped password %s, and doesn't show it",
  (password) =>
    expect(() => readRedisUrl(`redis://:${password}@localhost`)).toThrow(/^(?!.*secret).*In a password/),
);
