// A catalog entry may be spelt as the properties file of an object in Infor's Data Catalog.

import { z } from 'zod'
import type { Path } from '../model/json.ts'
import { type Report, reportUnder } from '../model/problem.ts'
import type { StreamDefinition } from '../model/stream.ts'
import { parseJsonPath } from './json-path.ts'

export const flagValue = z
  .union([z.string(), z.boolean(), z.number()], { error: 'expected text, a number, true or false' })
  .describe('The one value that sets the flag.')

const indicator = z.strictObject({
  path: z.string().describe('A JSON path, such as $.status.'),
  value: flagValue,
})

export const inforSettings = z.strictObject({
  IdentifierPaths: z.array(z.string()).optional().describe('Infor\'s spelling of "key", such as ["$.id"].'),
  VariationPath: z.string().optional().describe('Infor\'s spelling of "variation", such as $.version.'),
  TimestampPath: z.string().optional().describe('A JSON path to a field whose type is timestamp.'),
  DeleteIndicator: indicator.optional().describe('Infor\'s spelling of "deleted".'),
  ArchiveIndicator: indicator.optional().describe('Infor\'s spelling of "archived".'),
  AdditionalProperties: z.record(z.string(), z.unknown()).optional().describe('Notes, which have no effect.'),
})

type InforSettings = z.output<typeof inforSettings>

/** Infor's names, with ours for the same thing. */
const TWINS = [
  ['IdentifierPaths', 'key'],
  ['VariationPath', 'variation'],
  ['DeleteIndicator', 'deleted'],
  ['ArchiveIndicator', 'archived'],
] as const

type BothSpellings = InforSettings & { readonly [Name in (typeof TWINS)[number][1]]?: unknown }

/** The definition with what the entry says in Infor's spelling. A faulty path says nothing. */
export function withInforSpelling(base: StreamDefinition, entry: InforSettings): StreamDefinition {
  const { IdentifierPaths = [], VariationPath, TimestampPath, DeleteIndicator, ArchiveIndicator } = entry
  const key = IdentifierPaths.flatMap((path) => topField(path) ?? [])
  const timestamp = TimestampPath && topField(TimestampPath)
  return {
    ...base,
    ...(key.length > 0 && { key }),
    ...(VariationPath && { variation: parseJsonPath(VariationPath) }),
    ...(timestamp && { fields: new Map(base.fields).set(timestamp, 'timestamp') }),
    ...(DeleteIndicator && {
      deleted: parseJsonPath(DeleteIndicator.path),
      deletedValue: DeleteIndicator.value,
    }),
    ...(ArchiveIndicator && {
      archived: parseJsonPath(ArchiveIndicator.path),
      archivedValue: ArchiveIndicator.value,
    }),
  }
}

/** Paths begin inside the entry. */
export function checkInforSpelling(entry: BothSpellings, report: Report): void {
  for (const [theirs, ours] of TWINS) {
    if (entry[theirs] === undefined || entry[ours] === undefined) continue
    const cause = `"${theirs}" and "${ours}" are two spellings of one setting.`
    report({ path: [theirs], code: 'both-spellings', cause, fix: 'Remove one of them.' })
  }
  for (const [index, text] of (entry.IdentifierPaths ?? []).entries()) {
    checkIdentifier(text, reportUnder(report, 'IdentifierPaths', index))
  }
  checkPath(entry.VariationPath, reportUnder(report, 'VariationPath'))
  checkTimestamp(entry.TimestampPath, reportUnder(report, 'TimestampPath'))
  checkPath(entry.DeleteIndicator?.path, reportUnder(report, 'DeleteIndicator', 'path'))
  checkPath(entry.ArchiveIndicator?.path, reportUnder(report, 'ArchiveIndicator', 'path'))
  checkNotes(entry.AdditionalProperties ?? {}, reportUnder(report, 'AdditionalProperties'))
}

function topField(text: string): string | undefined {
  const path = parseJsonPath(text)
  return path?.length === 1 ? String(path[0]) : undefined
}

/** Gives the path, which is empty if there is none or it was reported. */
function checkPath(text: string | undefined, report: Report): Path {
  const path = text === undefined ? [] : parseJsonPath(text)
  if (path) return path
  report({
    path: [],
    code: 'bad-json-path',
    cause: `${JSON.stringify(text)} is not a JSON path to one field.`,
    fix: `Write it as $.name, $.outer.inner or $['a name'], without wildcards, filters or "..".`,
  })
  return []
}

function checkIdentifier(text: string, report: Report): void {
  if (checkPath(text, report).length <= 1) return
  report({
    path: [],
    code: 'nested-key',
    cause: `${text} lies inside another field, but a key is made of fields at the top of a record.`,
    fix: 'Have the sender copy it to the top. Or remove IdentifierPaths, and send {"key","payload"} messages.',
  })
}

function checkTimestamp(text: string | undefined, report: Report): void {
  if (checkPath(text, report).length <= 1) return
  report({
    path: [],
    warning: true,
    code: 'no-effect',
    cause: `${text} lies inside another field, where types are not checked, so TimestampPath has no effect.`,
    fix: 'Remove it.',
  })
}

function checkNotes(notes: Record<string, unknown>, report: Report): void {
  for (const name of Object.keys(notes).filter((name) => Object.hasOwn(inforSettings.shape, name))) {
    const cause = `"${name}" has no effect inside AdditionalProperties, which holds only notes.`
    report({ path: [name], warning: true, code: 'no-effect', cause, fix: 'Move it up one level.' })
  }
}
