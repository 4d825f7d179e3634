import { built, findProgram, run } from "@reddwarf/testing";
import { chromium } from "playwright-core";

export function launchBrowser() {
  // No name resolves, so neither a page nor Chromium itself can reach beyond the loopback.
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  return chromium.launch({ executablePath: findProgram("chromium"), args });
}

export async function askForLink(kubeconfig, ...flags) {
  const { stdout } = await run([
    ...built("cli"),
    "dashboard",
    "--no-open",
    "--kubeconfig",
    kubeconfig,
    ...flags,
  ]);
  return stdout.trim();
}

/** A tab in a profile of its own. Its `faults` are uncaught errors, and whatever the page's own policy had to block. */
export async function openTab(browser, address) {
  const profile = await browser.newContext({
    ignoreHTTPSErrors: true,
    viewport: { width: 1360, height: 820 },
  });
  profile.setDefaultTimeout(45_000);
  const page = await profile.newPage();
  const faults = [];
  page.on("pageerror", ({ message }) => faults.push(message));
  page.on(
    "console",
    (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()),
  );
  await page.goto(address);
  return Object.assign(page, {
    faults,
    visit: (route) => page.evaluate((hash) => (globalThis.location.hash = hash), `#/${route}`),
    button: (name) => page.getByRole("button", { name, exact: true }),
    link: (name) => page.getByRole("link", { name, exact: typeof name === "string" }),
    panel: page.getByRole("complementary"),
    shows: (text) => page.getByText(text).first().waitFor(),
  });
}
