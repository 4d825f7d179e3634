import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describeWith, TestCluster, until } from "@reddwarf/testing";
import { askForLink, launchBrowser, openTab } from "./browser";

const MARKUP = '<img src=x onerror="document.title=1">';
const container = (fields?) => ({
  name: "main",
  image: "reddwarf.io/host",
  command: ["sleep", "600"],
  ...fields,
});
const aPod = (metadata, fields) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata,
  spec: { terminationGracePeriodSeconds: 0, containers: [container(fields)] },
});
const WEB = {
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "web" },
  spec: {
    replicas: 2,
    selector: { matchLabels: { app: "web" } },
    template: aPod({ labels: { app: "web" } }, { envFrom: [{ configMapRef: { name: "settings" } }] }),
  },
};

describeWith(["redis-server", "kubectl", "chromium"], "the dashboard, in Chromium", () => {
  let cluster, browser, page;
  const kubectl = (line) => cluster.kubectl(line.split(" "));
  const apply = (object) => cluster.kubectl(["apply", "--validate=false", "-f", "-"], JSON.stringify(object));
  const change = (name) => page.getByRole("listitem", { name }).first();
  const row = (name) => page.getByRole("row", { name });

  beforeAll(async () => {
    [cluster, browser] = await Promise.all([TestCluster.start(), launchBrowser()]);
    await Promise.all([
      cluster.startDaemon("scheduler"),
      cluster.startDaemon("controller"),
      cluster.startAgent("one", ["--runtime", "process"]),
    ]);
    await kubectl("create configmap settings --from-literal colour=red");
    await apply(WEB);
    page = await openTab(browser, await askForLink(cluster.kubeconfig));
  });
  afterEach(() => expect(page.faults).toEqual([]));
  afterAll(async () => {
    await browser.close();
    await kubectl("delete deployments,pods --all --cascade=foreground");
    await cluster.stop();
  });

  test("shows a node with its brands and pods, and follows them live", async () => {
    const node = page.getByRole("region", { name: "Node one" });
    const running = node.getByRole("link", { name: /^default\/web-.*: Running$/ });
    await until(async () => (await running.count()) === 2);
    expect(await node.getByRole("group", { name: "Brands" }).innerText()).toMatch(/reddwarf\s*lx/);
    await kubectl("scale deployment/web --replicas 1");
    await until(async () => (await running.count()) === 1);
  });

  test("finds a broken Deployment and a deleted ConfigMap, and undoes both", async () => {
    await kubectl("delete configmap settings");
    await kubectl("set env deployment/web BROKEN=yes");
    await page.link(/web-.*: CreateContainerConfigError$/).waitFor();

    await page.link("Timeline").click();
    await change("Deployment default/web updated").getByText("env added").click();
    await page.locator("ins", { hasText: "name: BROKEN" }).waitFor();
    for (const [name, order] of [
      ["Deployment default/web updated", "Change it back"],
      ["ConfigMap default/settings deleted", "Bring it back"],
    ]) {
      await change(name).getByRole("button", { name: "Undo" }).click();
      await page.button(order).click();
      await page.shows(/was (changed|brought) back/);
      await page.button("Close").click();
    }

    await page.link("Workloads").click();
    await row(/^web .*Healthy 1 of 1 ready/).waitFor();
    expect(await kubectl("get deployment/web configmap/settings -o yaml")).toMatch(
      /^(?!.*BROKEN).*colour: red/s,
    );
  });

  test("an undo that races another write overwrites nothing", async () => {
    await kubectl("create configmap race --from-literal k=first");
    await kubectl('patch configmap race -p {"data":{"k":"second"}}');
    await page.visit("timeline");
    await change("ConfigMap default/race updated").getByRole("button", { name: "Undo" }).click();
    await page.button("Change it back").waitFor();
    await kubectl('patch configmap race -p {"data":{"k":"third"}}');
    await page.button("Change it back").click();
    await page.button("Look again").waitFor();
    await page.keyboard.press("Escape");
    expect(await kubectl("get configmap race -o jsonpath={.data.k}")).toBe("third");
  });

  test("goes back in time, and says how far it can", async () => {
    await kubectl("delete configmap race");
    await page.visit("timeline");
    await change("ConfigMap default/race deleted").waitFor();
    await page.link("ConfigMaps").click();
    await row(/^settings/).waitFor();
    expect(await row(/^race/).count()).toBe(0);
    await page.button("Go to before the previous change").click();
    await row(/^race/).waitFor();
    await page.getByRole("slider").press("End");
    await row(/^race/).waitFor({ state: "detached" });

    await page.visit("kinds/configmaps?at=2001-01-01T00:00:00Z");
    await page.shows("History doesn't go back that far");
    expect(await page.getByRole("main").innerText()).toMatch(/\d{4}-\d\d-\d\dT/);
  });

  test("explains a waiting pod and gives its zone's caps, by keyboard alone", async () => {
    await apply(aPod({ name: "greedy" }, { resources: { limits: { cpu: "999", memory: "1Gi" } } }));
    await page.visit("nodes");
    const tile = page.link(/greedy: Unschedulable/);
    await tile.waitFor();
    await page.keyboard.press("/");
    await page.keyboard.type("greedy");
    const hasFocus = () => tile.evaluate((element) => element.matches(":focus"));
    for (let stops = 0; stops < 10 && !(await hasFocus()); stops++) await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await page.shows("It fits 0 of 1 node");
    expect(await page.panel.innerText()).toMatch(/lower the cpu .*cpu: needs 999.*ncpus=999.*physical=1G/s);
    await page.keyboard.press("Escape");
    await until(hasFocus);
  });

  test("shows markup and escapes in annotations and logs as text", async () => {
    const text = `${MARKUP}\x1b[2J\u202e`;
    const command = ["sh", "-c", 'echo "$0"; exec sleep 600', text];
    await apply(aPod({ name: "sly", annotations: { note: text } }, { command }));
    await kubectl("wait --for condition=Ready pod/sly");
    await page.visit("kinds/pods?show=pods/default/sly");
    await page.shows(`${MARKUP}\\x1b[2J\\u202e`);
    await page.panel.getByRole("link", { name: "Logs" }).click();
    await until(async () => (await page.getByRole("log").innerText()).includes(`${MARKUP}\\x1b[2J\\u202e`));
    expect(await page.panel.locator("img").count()).toBe(0);
    await page.panel.getByRole("link", { name: "Events" }).click();
    await page.panel.getByText("Started", { exact: true }).waitFor();
  });

  test("lists a custom kind in its own columns", async () => {
    await page.visit("kinds");
    await page.link("HostConfigs").click();
    await page.shows("No HostConfigs");
    const spec = { image: "host:7", replicas: 0 };
    await apply({
      apiVersion: "reddwarf.io/v1alpha1",
      kind: "HostConfig",
      metadata: { name: "fleet" },
      spec,
    });
    await row(/^fleet/).waitFor();
    expect(await page.getByRole("columnheader").allInnerTexts()).toContain("Ready");
  });

  test("acts with the rights of whoever signed in", async () => {
    await kubectl("create serviceaccount reader");
    await kubectl("create rolebinding reader --clusterrole view --serviceaccount default:reader");
    const kubeconfig = join(cluster.directory, "reader.kubeconfig");
    const config = JSON.parse(await kubectl("config view --flatten -o json"));
    config.users[0].user = { token: (await kubectl("create token reader")).trim() };
    writeFileSync(kubeconfig, JSON.stringify(config));

    const tab = await openTab(browser, await askForLink(kubeconfig));
    await tab.link("web").waitFor();
    await tab.link("Secrets").click();
    await tab.shows("Your rights don't cover this");
    await tab.link("Timeline").click();
    await tab.getByRole("listitem", { name: "race deleted" }).getByRole("button", { name: "Undo" }).click();
    await tab.button("Bring it back").click();
    await tab.shows(/cannot create resource "configmaps"/);
    expect(tab.faults).toEqual([]);
  });

  test("a link works once, and its session ends at signing out", async () => {
    const link = await askForLink(cluster.kubeconfig);
    const tab = await openTab(browser, link);
    await tab.shows("Live");
    expect(tab.url()).not.toContain("ticket");
    await (await openTab(browser, link)).shows("This link has been used");

    const token = await tab.evaluate(() => globalThis.sessionStorage.getItem("reddwarf.token"));
    const status = async () =>
      (await cluster.request("GET", "/api/v1/pods", { as: { token, cert: undefined, key: undefined } })).code;
    expect(await status()).toBe(200);
    await tab.button("Sign out").click();
    await until(async () => (await status()) === 401);
  });

  test("a page on another origin gets nothing from the sign-in", async () => {
    const elsewhere = createServer((_, response) => response.end("elsewhere"));
    await new Promise((resolve) => elsewhere.listen(0, "127.0.0.1", resolve));
    const tab = await page.context().newPage();
    await tab.goto(`http://127.0.0.1:${elsewhere.address().port}/`);
    const body = JSON.stringify({ metadata: { name: "forged" } });
    const outcomes = await tab.evaluate(
      ([url, body]) =>
        Promise.all([
          fetch(url, { credentials: "include" }).then(
            ({ status }) => status,
            ({ name }) => name,
          ),
          fetch(url, { credentials: "include", mode: "no-cors", method: "POST", body }).then(
            ({ type }) => type,
          ),
        ]),
      [`${cluster.config.server}/api/v1/namespaces/default/configmaps`, body],
    );
    await tab.close();
    elsewhere.close();
    expect(outcomes).toEqual(["TypeError", "opaque"]);
    expect(await kubectl("get configmaps")).not.toContain("forged");
    expect(await page.context().cookies()).toEqual([]);
  });

  test("says when the server is away, and catches up when it is back", async () => {
    await page.visit("kinds/configmaps");
    await row(/^settings/).waitFor();
    await cluster.apiserver.stop("SIGKILL");
    await page.shows("Reconnecting");
    await cluster.startApiserver();
    await kubectl("create configmap later");
    await row(/^later/).waitFor();
  });
});
