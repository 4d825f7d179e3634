// What stands in for content that is missing, late or refused.
import type { ComponentChildren } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { hasCode } from "../api/http";
import type { Tone } from "../model/health";
import { adjust, filter, moment, namespace } from "../state/route";
import type { Loaded } from "../state/source";
import { Icon, type IconName } from "./icon";

interface Parent {
  readonly children?: ComponentChildren;
}

export function Blank({ icon = "empty", title, children }: Parent & { icon?: IconName; title: string }) {
  return (
    <div class="blank" role="status">
      <Icon name={icon} />
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

/** Says which of the page's settings has emptied a list, and offers the way out. */
export function NoneFound({
  what,
  isNamespaced,
  children,
}: Parent & { what: string; isNamespaced: boolean }) {
  if (filter.value)
    return (
      <Blank icon="search" title={`No ${what} match “${filter.value}”`}>
        <button onClick={() => adjust({ filter: undefined })}>Clear the filter</button>
      </Blank>
    );
  const where = isNamespaced && namespace.value ? ` in ${namespace.value}` : "";
  return (
    <Blank title={`No ${what}${where}${moment.value ? " at that time" : ""}`}>
      {!moment.value && children}
    </Blank>
  );
}

export function Failure({ error }: { error: Error }) {
  const [icon, title]: [IconName, string] = hasCode(error, 403)
    ? ["lock", "Your rights don't cover this"]
    : hasCode(error, 410)
      ? ["timeline", "History doesn't go back that far"]
      : ["alert", "This could not be loaded"];
  return (
    <Blank icon={icon} title={title}>
      {error.message}
    </Blank>
  );
}

export function Awaited<T>({
  loaded,
  children,
}: {
  loaded: Loaded<T>;
  children: (value: T) => ComponentChildren;
}) {
  if (loaded.value !== undefined) return <>{children(loaded.value)}</>;
  return loaded.error ? (
    <Failure error={loaded.error} />
  ) : (
    <div class="loading" role="status" aria-label="Loading" />
  );
}

/** Keeps a fault to one part of the page. A new `key` tries again. */
export function Guard({ children }: Parent) {
  const [error] = useErrorBoundary() as [Error | undefined, unknown];
  return error ? <Failure error={error} /> : <>{children}</>;
}

export function Callout({ tone, children }: Parent & { tone: Tone }) {
  return (
    <p class={`callout ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </p>
  );
}
