// The parts that the pages of the reference share.

/**
 * @param {string} title
 * @param {string[]} parts Paragraphs, headings and tables.
 */
export function page(title, parts) {
  const note = '<!-- Written by `npm run schema` from the definitions in src/. Edit those. -->'
  return `${[note, `# ${title}`, ...parts].join('\n\n')}\n`
}

/**
 * Columns are not padded, so that a changed row changes no other.
 * @param {string[]} head
 * @param {string[][]} rows
 */
export function table(head, rows) {
  return [head, head.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n')
}

/** @param {unknown} value */
export function code(value) {
  return `\`${typeof value === 'string' ? value : JSON.stringify(value)}\``
}

/** A description, which is written for terminals and editors, as a sentence of Markdown. */
export function sentence(description = '') {
  const escaped = description.replace(/`[^`]*`|[*_<$\\]/g, (part) => (part.length > 1 ? part : `\\${part}`))
  return /[^.…]$/.test(escaped) ? `${escaped}.` : escaped
}
