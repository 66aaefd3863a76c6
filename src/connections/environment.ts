import { isObject, type Json, type Path } from '../model/json.ts'
import type { Report } from '../model/problem.ts'

/** `$${`, a whole `${NAME}`, or any other `${`. */
const REFERENCE = /\$\$\{|\$\{([A-Za-z_]\w*)\}|\$\{/g

/** A value that came from the environment, and where it was used. */
export interface Secret {
  readonly name: string
  readonly value: string
  readonly path: Path
  /** The whole text in which it was used, before it was filled in. */
  readonly written: string
}

export interface Expanded {
  readonly value: Json
  readonly secrets: readonly Secret[]
}

export type Variables = (name: string) => string | undefined

/** Replaces each `${NAME}` in the texts of some settings. A variable's value is never searched for more. */
export function expandVariables(settings: Json, variables: Variables, report: Report): Expanded {
  const secrets: Secret[] = []
  const expand = (text: string, path: Path): string =>
    text.replace(REFERENCE, (reference, name: string | undefined) => {
      if (reference === '$${') return '${'
      const value = name === undefined ? undefined : variables(name)
      if (name !== undefined && value !== undefined) secrets.push({ name, value, path, written: text })
      else report({ path, ...(name === undefined ? BAD_REFERENCE : unsetVariable(name)) })
      return value ?? reference
    })
  return { value: mapTexts(settings, expand), secrets }
}

/** The same JSON with each of its texts changed, but not the names of its fields. */
export function mapTexts(value: Json, change: (text: string, path: Path) => string, path: Path = []): Json {
  if (typeof value === 'string') return change(value, path)
  if (Array.isArray(value)) return value.map((item, index) => mapTexts(item, change, [...path, index]))
  if (!isObject(value)) return value
  return Object.fromEntries(
    Object.entries(value).map(([name, field]) => [name, mapTexts(field, change, [...path, name])]),
  )
}

const BAD_REFERENCE = {
  code: 'bad-variable',
  cause: '"${" does not begin the name of a variable.',
  fix: `Write \${NAME}, with letters, digits and "_". For a plain "\${", write "$\${".`,
}

function unsetVariable(name: string): typeof BAD_REFERENCE {
  return {
    code: 'unset-variable',
    cause: `the variable ${name} is not set.`,
    fix: `Set it in the environment, or add the line ${name}=… to .env beside the project file.`,
  }
}
