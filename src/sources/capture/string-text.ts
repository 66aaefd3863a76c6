// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON escapes them.
const NEEDS_ESCAPE = /["\\\x00-\x1f]/

/** As `JSON.stringify`, for text that was decoded from UTF-8, and quicker where nothing needs an escape. */
export function stringText(text: string): string {
  return NEEDS_ESCAPE.test(text) ? JSON.stringify(text) : `"${text}"`
}
