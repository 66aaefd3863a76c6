import { quote } from '../../connections/mysql/quote.ts'

export interface Named {
  readonly schema: string
  readonly name: string
}

export function qualified({ schema, name }: Named): string {
  return `${quote(schema)}.${quote(name)}`
}

/** Tells tables apart in a map. No name holds a NUL. */
export function idOf({ schema, name }: Named): string {
  return `${schema}\0${name}`
}
