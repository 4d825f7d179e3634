import { useEffect, useRef } from "preact/hooks";
import { UndoDialog } from "../history/undo-dialog";
import { Panel } from "../panel/panel";
import { Guard } from "../parts/notices";
import { TileTip } from "../parts/tiles";
import { moment, namespace, page, shown } from "../state/route";
import type { Viewer } from "../state/viewer";
import { viewFor } from "../views/views";
import { Header } from "./header";
import { Sidebar } from "./sidebar";
import { TimeBar } from "./time-bar";

export function Frame({ viewer }: { viewer: Viewer }) {
  const main = useRef<HTMLElement>(null);
  const { title, View } = viewFor(page.value);
  useEffect(() => {
    document.title = `${title} · Reddwarf`;
  }, [title]);
  const place = `${page.value}?${namespace.value ?? ""}`;
  return (
    <div class={moment.value ? "frame in-past" : "frame"}>
      <button class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <Sidebar viewer={viewer} />
      <Guard>
        <Header title={title} viewer={viewer} />
      </Guard>
      <main key={place} ref={main} tabIndex={-1}>
        <Guard>
          <View viewer={viewer} />
        </Guard>
      </main>
      {shown.value && <Panel subject={shown.value} />}
      <TimeBar />
      <UndoDialog />
      <TileTip />
    </div>
  );
}
