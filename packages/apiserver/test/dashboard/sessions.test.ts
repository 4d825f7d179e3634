// The limits in time and number, on a real store and a clock that is moved.
import { generateKeyPairSync } from "node:crypto";
import { startRedis } from "@reddwarf/testing";
import { TokenKey } from "../../src/auth/tokens/token-key";
import { Tokens } from "../../src/auth/tokens/tokens";
import { Sessions } from "../../src/dashboard/sessions";
import { SIGN_INS } from "../../src/store/private-collections";
import { afterTest, openStore } from "../store/fixture";

const MINUTE_MS = 60_000;

let store, sessions;
beforeEach(async () => {
  const redis = await startRedis();
  afterTest(() => redis.stop());
  store = await openStore(redis);
  const key = new TokenKey(generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey);
  sessions = new Sessions(store, key, new Tokens(store, key, []));
});
afterEach(() => jest.restoreAllMocks());

const ticketFor = async (username, groups = []) =>
  (await sessions.issueTicket({ username, groups }, {})).secret;
const signIn = async (username) => (await sessions.redeem(await ticketFor(username))).secret;
const pass = (ms) => jest.spyOn(Date, "now").mockReturnValue(Date.now() + ms);

test("a ticket lasts five minutes and a session eight hours, and then the store forgets them", async () => {
  const [ticket, token] = [await ticketFor("jane"), await signIn("jane")];
  const stored = store.select(SIGN_INS, {})[0].json.toString();
  for (const secret of [ticket, token]) expect(stored).not.toContain(secret.slice(-43));

  pass(5 * MINUTE_MS);
  await expect(sessions.redeem(ticket)).rejects.toMatchObject({ code: 401 });
  await sessions.sweep();
  const login = await sessions.logIn(token);
  expect(login.holds()).toBe(true);
  pass(475 * MINUTE_MS);
  expect(login.holds()).toBe(false);
  await sessions.sweep();
  expect(store.select(SIGN_INS, {})).toEqual([]);
});

test("a user's seventeenth session ends the first, and unused tickets end none", async () => {
  const tokens = [];
  while (tokens.length < 17) tokens.push(await signIn("jane"));
  for (let count = 0; count < 20; count++) await ticketFor("jane");
  const logins = await Promise.all(tokens.map((token) => sessions.logIn(token)));
  expect(logins.map(Boolean)).toEqual([false, ...Array(16).fill(true)]);
  expect(store.select(SIGN_INS, {})[0].shared.grants).toHaveLength(32);
});

test("a thousand users leave room only for themselves and for admins", async () => {
  await Promise.all(Array.from({ length: 1000 }, (_, at) => ticketFor(`user-${at}`)));
  await expect(ticketFor("late")).rejects.toMatchObject({ code: 429 });
  await expect(ticketFor("user-1")).resolves.toMatch(/ticket/);
  await expect(ticketFor("admin", ["system:masters"])).resolves.toMatch(/ticket/);
});
