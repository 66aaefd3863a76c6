import { RE2JS } from 're2js'

/** White space in JavaScript, as in JSON Schema. RE2's is only that of ASCII. */
const SPACE = '\\t-\\r \\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000\\ufeff'

const ESCAPE = /\\./gs
const CLASS_OR_ESCAPE = /\[(?:\\.|[^\]\\])*\]|\\./gs

export interface Pattern {
  test(text: string): boolean
  /** Ajv tells patterns apart by this. */
  toString(): string
}

/** A search that takes time linear in the text. Throws if RE2 cannot take the pattern. */
export function compilePattern(pattern: string): Pattern {
  const spelt = pattern.replace(CLASS_OR_ESCAPE, (part) => {
    if (part === '\\s' || part === '\\S') return `[${part === '\\S' ? '^' : ''}${SPACE}]`
    return part.replace(ESCAPE, (escaped) => (escaped === '\\s' ? SPACE : escaped))
  })
  const regex = RE2JS.compile(RE2JS.translateRegExp(spelt), RE2JS.LOOKBEHINDS)
  return { test: (text) => regex.test(text), toString: () => pattern }
}
