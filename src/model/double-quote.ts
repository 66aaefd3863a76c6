/** A name as standard SQL quotes it. */
export function doubleQuote(name: string): string {
  return `"${name.replaceAll('"', '""')}"`
}
