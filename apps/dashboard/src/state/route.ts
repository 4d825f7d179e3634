import { computed, signal } from "@preact/signals";
import { type ObjectRef, qualifiedName, type Resource } from "@reddwarf/core";
import { formatRoute, formatSubject, parseRoute, type Route } from "../model/route";

export const route = signal(parseRoute(location.hash));
addEventListener("hashchange", () => (route.value = parseRoute(location.hash)));

// Each of these wakes its readers only when that part changes.
export const page = computed(() => route.value.page);
export const namespace = computed(() => route.value.namespace);
export const filter = computed(() => route.value.filter ?? "");
export const shown = computed(() => route.value.show);
/** The time that the page shows, or undefined for the present. */
export const moment = computed(() => route.value.at);

export function linkTo(changes: Partial<Route>): string {
  return formatRoute({ ...route.value, ...changes });
}

export function linkToPage(target: string, changes: Partial<Route> = {}): string {
  return linkTo({ page: target, filter: undefined, show: undefined, tab: undefined, ...changes });
}

export function linkToObject(resource: Pick<Resource, "group" | "plural">, ref: ObjectRef): string {
  return linkTo({ show: formatSubject(qualifiedName(resource), ref), tab: undefined });
}

/** Changes the address in place: typing or sliding leaves no trail for the Back button. */
export function adjust(changes: Partial<Route>): void {
  history.replaceState(null, "", linkTo(changes));
  route.value = parseRoute(location.hash);
}
