import { withoutDeclared } from "../differences";
import { disagreements, expectAgreement } from "./essence";
import { onBoth, type Servers } from "./servers";
import { Session } from "./session";
import type { Step } from "./steps";

/** A title begins with the code of Kubernetes' last answer, so that no case can agree by missing its point. */
export type Cases = Record<string, Step | Step[]>;

let played = 0;

/** Takes both servers through the steps. */
export async function play(servers: Servers, steps: Step | Step[]) {
  const name = `${servers.namespace}-${++played}`;
  const [ours, theirs] = await onBoth(servers, async (server) => {
    const session = new Session(server, servers.namespace, name);
    try {
      for (const step of [steps].flat()) await step(session);
    } finally {
      await session.cleanUp();
    }
    return session.notes;
  });
  const linesByAnswer = theirs.map((note, index) => disagreements(ours[index], note, `answer ${index + 1}`));
  return { lines: linesByAnswer.flat(), linesByAnswer, ours: ours.at(-1), theirs: theirs.at(-1) };
}

export function compare(servers: Servers, topic: string, cases: Cases): void {
  describe(topic, () => {
    test.each(Object.entries(cases))("%s", async (title, steps) => {
      const { lines, theirs } = await play(servers, steps);
      const undeclared = withoutDeclared(`${topic}: ${title}`, lines);
      expectAgreement(undeclared);
      if (theirs.code !== 500 || undeclared.length === lines.length)
        expect(theirs.code).toBe(parseInt(title));
    });
  });
}
