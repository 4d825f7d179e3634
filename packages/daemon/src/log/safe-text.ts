/** Controls, line separators, and the marks that reorder text. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** Text from the cluster or a file, as one line in which nothing speaks to the terminal. It leaves JSON valid. */
export function safeText(text: string): string {
  return text.replace(UNSAFE, (character) => (character === "\n" ? "\\n" : unicodeEscape(character)));
}

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
