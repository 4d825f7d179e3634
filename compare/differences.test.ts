import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DIFFERENCES } from "./differences";
import { play } from "./harness/cases";
import { useServers } from "./harness/servers";

const servers = useServers({ controllers: false });
const ALL = Object.values(DIFFERENCES).flat();

test.each(ALL.map(({ row, examples }) => [...row, examples]))(
  "%s: %s there, %s here",
  async (_request, there, here, examples) => {
    for (const example of examples) {
      const { lines, ours, theirs } = await play(servers, example);
      const codes = [parseInt(there) || theirs.code, parseInt(here) || ours.code];
      expect([theirs.code, ours.code]).toEqual(codes);
      expect(lines).not.toEqual([]);
    }
  },
);

test("the manual lists exactly these", () => {
  const manual = readFileSync(join(__dirname, "../docs/compatibility.md"), "utf8");
  const [section] = /^## Differences$.*?^## /ms.exec(manual);
  const rows = section.match(/^\|(?! Request | ---).*/gm);
  expect(rows).toEqual(ALL.map(({ row }) => `| ${row.join(" | ")} |`));
});
