/** Each has a colour in styles/theme.css. */
export type Tone = "good" | "busy" | "warn" | "bad" | "idle";

export interface Health {
  readonly tone: Tone;
  readonly label: string;
}
