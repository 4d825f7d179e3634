import { allContainers, type Pod } from "@reddwarf/core";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { statusesOf } from "../model/pod";
import { Awaited, Blank, Callout } from "../parts/notices";
import { readLog } from "../state/log";
import { moment } from "../state/route";
import type { Shown } from "./overview";

export function Logs({ object }: Shown) {
  const pod = object as Pod;
  const [container, setContainer] = useState(pod.spec.containers[0]?.name ?? "");
  const [previous, setPrevious] = useState(false);
  const [attempt, setAttempt] = useState(0);
  const {
    containerID,
    restartCount = 0,
    state,
  } = statusesOf(pod).find(({ name }) => name === container) ?? {};
  if (!pod.spec.nodeName) return <Blank title="No log yet">The pod is waiting for a node.</Blank>;
  const log = readLog(pod.metadata, { container, previous }, [containerID, restartCount, attempt]);
  const isCut = (log.value?.isOver && state?.running && !previous) || log.error;
  return (
    <>
      {moment.value && <Callout tone="idle">Logs have no history: this is the log as it is now.</Callout>}
      <div class="log-choices">
        <select
          aria-label="Container"
          value={container}
          onChange={({ currentTarget }) => setContainer(currentTarget.value)}
        >
          {allContainers(pod.spec).map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        {(restartCount > 0 || previous) && (
          <label>
            <input type="checkbox" checked={previous} onChange={() => setPrevious(!previous)} /> Before the
            last restart
          </label>
        )}
        {isCut && <button onClick={() => setAttempt(attempt + 1)}>Follow again</button>}
      </div>
      <Awaited loaded={log}>
        {({ text }) => (text ? <Tail text={text} /> : <Blank title="The container has written nothing" />)}
      </Awaited>
    </>
  );
}

/** Stays at the end, unless the reader has scrolled up. */
function Tail({ text }: { text: string }) {
  const box = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [text]);
  return (
    <pre
      ref={box}
      class="code log"
      role="log"
      aria-label="Log"
      aria-live="off"
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < 20;
      }}
    >
      {text}
    </pre>
  );
}
