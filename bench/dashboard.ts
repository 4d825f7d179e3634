// How the dashboard fares with 1,000 nodes and 10,000 pods, while pods come and go: `pnpm bench:dashboard`.
import { built, TestCluster } from "@reddwarf/testing";
import { askForLink, launchBrowser, openTab } from "../apps/dashboard/test/browser";

const SCROLL_MS = 8000;
const VIEWS = { nodes: "sim-0", "kinds/pods": /^web-/ };

/** Runs in the page. Gives the time from each frame to the next. */
function scroll(durationMs) {
  const { document, requestAnimationFrame } = globalThis;
  const times = [];
  return new Promise((resolve) => {
    const step = (nowMs) => {
      document.querySelector("main").scrollBy(0, 25);
      times.push(nowMs);
      if (nowMs - times[0] < durationMs) requestAnimationFrame(step);
      else resolve(times.slice(1).map((time, at) => time - times[at]));
    };
    requestAnimationFrame(step);
  });
}

test("frames while scrolling", async () => {
  const [cluster, browser] = await Promise.all([TestCluster.start(), launchBrowser()]);
  const kubectl = (line) => cluster.kubectl(line.split(" "));
  try {
    await Promise.all([cluster.startDaemon("scheduler"), cluster.startDaemon("controller")]);
    const fleet = cluster.spawn([
      ...built("cli"),
      "simulate",
      "--nodes",
      "1000",
      "--kubeconfig",
      cluster.kubeconfig,
    ]);
    await fleet.printed(/the fleet is ready/);
    await kubectl("create deployment web --image web --replicas 10000");
    await kubectl("create deployment churn --image churn --replicas 20");
    await kubectl("rollout status deployment/web");

    const figures = {};
    for (const [view, firstLink] of Object.entries(VIEWS)) {
      const link = await askForLink(cluster.kubeconfig);
      const page = await openTab(browser, link);
      const startMs = performance.now();
      await page.shows("Live");
      await page.visit(view);
      await page.link(firstLink).first().waitFor();
      const shownMs = Math.round(performance.now() - startMs);
      const churn = setInterval(() => kubectl(`set env deployment/churn AT=${Date.now()}`), 1000);
      const frames = (await page.evaluate(scroll, SCROLL_MS)).map(Math.round).sort((a, b) => a - b);
      clearInterval(churn);
      const at = (share) => frames[Math.floor(share * (frames.length - 1))];
      figures[view] = { shownMs, frameMs: at(0.5), frameP95Ms: at(0.95), frameMaxMs: at(1) };
      expect(page.faults).toEqual([]);
      await page.close();
    }
    process.stdout.write(`${JSON.stringify(figures, null, 2)}\n`);
  } finally {
    await browser.close();
    await cluster.stop();
  }
}, 300_000);
