import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describeWith, REPOSITORY, run } from "@reddwarf/testing";
import { aHost } from "./fixture";

describeWith(["redis-server", "curl", "jq"], "docs/api.md", () => {
  test("has examples that print what their comments say", async () => {
    const page = readFileSync(join(REPOSITORY, "docs", "api.md"), "utf8");
    const script = [...page.matchAll(/^```sh\n([^]*?)^```/gm)].map(([, block]) => block).join("");
    const expected = [...script.matchAll(/^# (.*\n)/gm)].map(([, line]) => line).join("");
    expect(expected).toContain("DELETED");

    const host = await aHost();
    try {
      await host.up("--no-agent");
      const env = { ...process.env, DATA_DIR: host.dataDir, SERVER: `https://127.0.0.1:${host.port}` };
      const result = await run(["bash", "--norc", "-euo", "pipefail", "-c", script], {
        env,
        cwd: REPOSITORY,
      });
      expect(result).toEqual({ code: 0, stdout: expected, stderr: "" });
    } finally {
      await host.remove();
    }
  });
});
