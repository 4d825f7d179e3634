import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { describeWith, findProgram, until } from "@reddwarf/testing";
import { useCluster } from "./fixture";

const SETTINGS = {
  k9s: { skipLatestRevCheck: true, refreshRate: 2, ui: { splashless: true, noIcons: true } },
};

describeWith(["k9s", "tmux", "kubectl"], "k9s", () => {
  let tmux;
  afterAll(() => tmux?.("kill-server"));
  const world = useCluster();

  const shows = (pattern) => until(async () => expect(await tmux("capture-pane -p")).toMatch(pattern));

  async function goTo(view) {
    await tmux("send-keys :");
    await shows(/^│ *> /m);
    await tmux(["send-keys", "-l", view]);
    await shows(`> ${view}`);
    await tmux("send-keys Enter");
  }

  test("browses, follows changes, describes and edits", async () => {
    const { namespace, kubectl } = await world.enter();
    await kubectl("create deployment web --image=web:1");
    await kubectl("rollout status deployment/web");

    const home = dirname(world.write("config.yaml", JSON.stringify(SETTINGS)));
    const editor = world.write("editor.sh", 'sed "s/web:1/web:2/" "$1" > "$1.new" && mv "$1.new" "$1"');
    const log = join(home, "k9s.log");
    tmux = world.client("tmux", "-u", "-f", "/dev/null", "-S", join(home, "tmux")).call;
    await tmux(
      ["new-session", "-d", "-x", "200", "-y", "60", findProgram("k9s"), "-n", namespace, "--logFile", log],
      {
        env: {
          // It edits through kubectl.
          PATH: `${dirname(findProgram("kubectl"))}:${process.env.PATH}`,
          K9S_CONFIG_DIR: home,
          KUBE_EDITOR: `sh ${editor}`,
          LANG: "C.UTF-8",
        },
      },
    );
    await shows(/web-\w+-\w+ .* 1\/1 +Running/);

    await goTo("nodes");
    await shows(/one +Ready/);
    await goTo("deployments");
    await shows(/web +1\/1/);
    await kubectl("scale deployment/web --replicas=2");
    await shows(/web +2\/2/);

    await tmux("send-keys d");
    await shows(/Replicas: +2 desired \| 2 updated/);
    await tmux("send-keys Escape");
    await shows(/web +2\/2/);

    await tmux("send-keys e");
    await kubectl("wait deployment/web --for=jsonpath={.spec.template.spec.containers[0].image}=web:2");
    expect(stripVTControlCharacters(readFileSync(log, "utf8")).match(/^\S+ ERR .*/gm)).toBeNull();
  });
});
