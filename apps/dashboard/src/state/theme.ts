import { effect, signal } from "@preact/signals";

const KEY = "reddwarf.theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (system.matches ? "dark" : "light");
const wanted = () => localStorage.getItem(KEY) ?? systemTheme();

export const theme = signal(wanted());
system.addEventListener("change", () => (theme.value = wanted()));
effect(() => {
  document.documentElement.style.colorScheme = theme.value;
});

/** To choose the system's own theme is to follow the system again. */
export function toggleTheme(): void {
  theme.value = theme.value === "dark" ? "light" : "dark";
  if (theme.value === systemTheme()) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, theme.value);
}
