import { quote } from '../../connections/mysql/quote.ts'

export interface Named {
  readonly schema: string
  readonly name: string
}

export function qualified({ schema, name }: Named): string {
  return `${quote(schema)}.${quote(name)}`
}

/** Sessions run without NO_BACKSLASH_ESCAPES. */
export function literal(text: string): string {
  return `'${text.replace(/['\\]/g, '$&$&')}'`
}

/** Tells tables apart in a map. No name holds a NUL. */
export function idOf({ schema, name }: Named): string {
  return `${schema}\0${name}`
}
