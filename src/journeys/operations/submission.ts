// A definition as a caller hands it in. No variable in it is ever expanded.

import { statSync } from 'node:fs'
import { readText } from '../../formats/text-file.ts'
import { parseYaml } from '../../formats/yaml.ts'
import { formatBytes } from '../../model/bytes.ts'
import { isObject, type Json, parseJson, stringifyJson } from '../../model/json.ts'
import { type Finding, MillraceError, type Problem } from '../../model/problem.ts'
import { partAtIssue } from '../../model/validate.ts'
import type { Call } from '../../runtime/operation.ts'
import { badInput } from '../../runtime/operation-parts.ts'

/** A definition travels in one message, of which Kafka takes a megabyte. */
const BYTES_MAX = 2 ** 18
const STDIN = '-'

export interface Offered {
  readonly name: string
  readonly file?: string | undefined
  readonly definition?: unknown
}

export interface Submission {
  readonly value: Json
  /** Those of its syntax. */
  readonly warnings: readonly Problem[]
  placeOf(finding: Finding): string
}

/** Undefined if there is none. Throws faults of syntax as a `project` error. */
export async function submissionOf(
  { file, definition }: Offered,
  { body }: Call,
): Promise<Submission | undefined> {
  if (definition !== undefined) {
    if (file !== undefined) throw badInput('both a file and a definition are given.', 'Give one of them.')
    return bounded(submissionFrom(parseJson(stringifyJson(definition))))
  }
  if (file !== undefined && file !== STDIN) {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile())
      throw badInput(`there is no file ${file}.`, 'Give the path of a YAML or JSON file.')
    return submissionIn(readText(file), file)
  }
  const content = body?.content
  if (content instanceof Uint8Array)
    return content.length > 0 ? submissionIn(textOf(content), 'body') : undefined
  if (file === undefined) return undefined
  if (!content || 'path' in content) throw badInput('there is no standard input.', 'Give "definition".')
  const chunks: Uint8Array[] = []
  let bytes = 0
  for await (const chunk of content) {
    bytes += chunk.length
    if (bytes > BYTES_MAX) throw tooLarge()
    chunks.push(chunk)
  }
  return submissionIn(textOf(Buffer.concat(chunks)), 'stdin')
}

export function submissionFrom(value: Json): Submission {
  return { value, warnings: [], placeOf: ({ path }) => ['definition', ...path].join('.') }
}

function submissionIn(text: string, name: string): Submission {
  if (Buffer.byteLength(text) > BYTES_MAX) throw tooLarge()
  const yaml = parseYaml(text, name)
  const placeOf = (finding: Finding): string => yaml.placeOf(finding.path, partAtIssue(finding))
  return bounded({ value: yaml.value, warnings: yaml.warnings, placeOf })
}

function textOf(bytes: Uint8Array): string {
  if (bytes.length > BYTES_MAX) throw tooLarge()
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw badInput('the definition is not UTF-8.', 'Send it as YAML or JSON in UTF-8.')
  }
}

/** Measures it with its aliases written out, but without writing them out. */
function bounded(submission: Submission): Submission {
  const waiting = [submission.value]
  for (let bytes = 0; waiting.length > 0; ) {
    const value = waiting.pop() as Json
    const isNested = Array.isArray(value) || isObject(value)
    bytes += Buffer.byteLength(stringifyJson(isObject(value) ? Object.keys(value) : isNested ? [] : value))
    if (bytes > BYTES_MAX) throw tooLarge()
    if (isNested) for (const inner of Object.values(value)) waiting.push(inner)
  }
  return submission
}

function tooLarge(): MillraceError {
  const cause = `the definition is larger than ${formatBytes(BYTES_MAX)}.`
  return new MillraceError('too-large', {
    code: 'too-large',
    cause,
    fix: 'Shorten its templates, or split the journey.',
  })
}
