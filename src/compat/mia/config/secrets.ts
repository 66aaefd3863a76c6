import { existsSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { z } from 'zod'
import type { Variables } from '../../../connections/environment.ts'
import { JsonFile } from '../../../formats/json-file.ts'
import { readText } from '../../../formats/text-file.ts'
import { isNumber } from '../../../model/exact-number.ts'
import { isObject, type Json, valueAt } from '../../../model/json.ts'
import { MillraceError } from '../../../model/problem.ts'
import { variablesFor } from '../../../project/files.ts'

const encoding = z.enum(['base64']).nullish()

export const secretReference = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('env'), key: z.string().min(1), encoding }),
  z.strictObject({ type: z.literal('file'), path: z.string().min(1), key: z.string().nullish(), encoding }),
])

export type SecretReference = z.output<typeof secretReference>

const BASE64 = /^(?:[\w+/-]{4})*(?:[\w+/-]{2}(?:==)?|[\w+/-]{3}=?)?$/

/** Reads what one of Mia's files refers to. Its errors name the variable or the file, and never the value. */
export class Secrets {
  readonly #folder: string
  readonly #variables: Variables

  constructor(configFile: string) {
    this.#folder = dirname(configFile)
    this.#variables = variablesFor(configFile)
  }

  read(reference: SecretReference): string {
    const text =
      reference.type === 'env' ? this.#variable(reference.key) : this.#file(reference.path, reference.key)
    return reference.encoding ? fromBase64(text) : text
  }

  /** A relative path begins beside the configuration file or, if nothing is there, in the current folder. */
  locate(path: string): string {
    const beside = resolve(this.#folder, path)
    return !existsSync(beside) && existsSync(path) ? resolve(path) : beside
  }

  #variable(name: string): string {
    const value = this.#variables(name)
    if (value !== undefined) return value
    const fix = `Set it in the environment, or add the line ${name}=… to .env beside this file.`
    throw refusal('unset-variable', `the variable ${name} is not set.`, fix)
  }

  #file(given: string, key: string | null | undefined): string {
    const path = this.locate(given)
    if (!existsSync(path))
      throw refusal('no-secret-file', `there is no file ${path}.`, 'Mount or make it, or correct "path".')
    const text = readText(path)
    // Editors and `echo` end a file with a line end that nobody means as part of a password.
    if (key === null || key === undefined) return text.replace(/\n+$/, '')
    const isJson = text.trimStart().startsWith('{')
    const values = new Set(isJson ? jsonValues(text, path, key) : iniValues(text, key))
    const [value] = values
    if (value !== undefined && values.size === 1) return value
    const cause = `${path} has ${values.size > 1 ? 'several values' : 'no value'} for ${JSON.stringify(key)}.`
    const entry = isJson ? `${JSON.stringify(key)}: "…"` : `${key}=…`
    throw refusal('bad-secret', cause, `Give it one entry ${entry}, or correct "key".`)
  }
}

/** The text of a string, a number or a boolean. */
export function scalarText(value: Json | undefined): string | undefined {
  if (value === undefined || value === null || Array.isArray(value) || isObject(value)) return undefined
  return isNumber(value) ? value.toString() : String(value)
}

function jsonValues(text: string, path: string, key: string): string[] {
  const value = scalarText(valueAt(new JsonFile(text, path).value, [key]))
  return value === undefined ? [] : [value]
}

/** Those above the first `[section]`, or else those of all sections. A `#` or `;` in a value is part of it. */
function iniValues(text: string, key: string): string[] {
  const [top = [], ...sections] = text.split(/^[ \t]*\[.*\][ \t]*$/m).map((section) =>
    section.split('\n').flatMap((line) => {
      const [name = '', ...rest] = line.split('=')
      const value = rest.join('=').trim()
      return name.trim() === key && rest.length > 0 ? [value.replace(/^(["'])(.*)\1$/, '$2')] : []
    }),
  )
  return top.length > 0 ? top : sections.flat()
}

function fromBase64(text: string): string {
  const digits = text.replace(/\s/g, '')
  const decoded = Buffer.from(digits, 'base64').toString()
  if (BASE64.test(digits) && !decoded.includes('\ufffd')) return decoded.replace(/[\r\n]+$/, '')
  throw refusal('bad-secret', 'the secret is not text in base64.', 'Encode it, or remove "encoding".')
}

function refusal(code: string, cause: string, fix: string): MillraceError {
  return new MillraceError('project', { code, cause, fix })
}
