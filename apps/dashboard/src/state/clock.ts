import { computed, signal } from "@preact/signals";
import { moment } from "./route";

export const nowMs = signal(Date.now());
setInterval(() => (nowMs.value = Date.now()), 1000);

/** What ages are counted from: now, or the moment of the past that is shown. */
export const shownMs = computed(() => (moment.value ? Date.parse(moment.value) : nowMs.value));
