export function quote(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``
}

/** For a session whose `sql_mode` lacks NO_BACKSLASH_ESCAPES. */
export function literal(text: string): string {
  return `'${text.replace(/['\\]/g, '$&$&').replaceAll('\0', '\\0')}'`
}
