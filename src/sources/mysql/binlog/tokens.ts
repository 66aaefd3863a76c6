export interface Token {
  /** Without its quotes. Empty for a string. */
  readonly text: string
  /** In capitals if it may be a keyword or is a mark, and empty if it is quoted. */
  readonly word: string
}

/** The parts of a session's `sql_mode` that change how its statements are read. */
export interface Quoting {
  readonly ansiQuotes: boolean
  readonly backslashEscapes: boolean
}

/** Space, comments, and the brackets of those comments whose content the server runs. */
const SKIPPED = /\s+|#[^\n]*|--(?=\s|$)[^\n]*|\/\*M?!\d*|\/\*.*?(?:\*\/|$)|\*\/(?!\*)/sy
const WORD = /[\w$\u0080-\uffff]+|./sy

export function* tokensOf(sql: string, { ansiQuotes, backslashEscapes }: Quoting): Generator<Token> {
  const matchAt = (pattern: RegExp, at: number): string | undefined => {
    pattern.lastIndex = at
    return pattern.exec(sql)?.[0]
  }
  for (let at = 0; at < sql.length; ) {
    const first = sql.charAt(at)
    if ('`"\''.includes(first)) {
      const isName = first === '`' || (first === '"' && ansiQuotes)
      const end = closingQuote(sql, at, backslashEscapes && !isName)
      yield { text: isName ? sql.slice(at + 1, end).replaceAll(first + first, first) : '', word: '' }
      at = end + 1
      continue
    }
    const skipped = matchAt(SKIPPED, at)
    const text = skipped ?? (matchAt(WORD, at) as string)
    if (skipped === undefined) yield { text, word: text.toUpperCase() }
    at += text.length
  }
}

function closingQuote(sql: string, start: number, backslashEscapes: boolean): number {
  const quote = sql[start]
  for (let at = start + 1; at < sql.length; at++) {
    if (sql[at] === quote && sql[at + 1] !== quote) return at
    if (sql[at] === quote || (backslashEscapes && sql[at] === '\\')) at++
  }
  return sql.length
}
