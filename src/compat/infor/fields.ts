// What both of Infor's ways in ask of a sender: the name of an object, and its own logical id.

import { MillraceError } from '../../model/problem.ts'
import { suggest } from '../../model/suggest.ts'
import type { Catalog } from '../../streams/catalog.ts'

export const TEXT_LENGTH_MAX = 250

const LOGICAL_ID = /^lid:\/\/[^\s.]+(?:\.[^\s.]+){2,}$/
const RESERVED_PART = /[/.]infor(?:\.|$)/i

/** The stream that an object's name stands for. `field` is where the sender gave the name. */
export function streamNamed(name: unknown, field: string, catalog: Catalog): string {
  if (!isShortText(name) || name === '') {
    const cause = `${field} is missing, or is not text of up to ${TEXT_LENGTH_MAX} characters.`
    throw refusal('bad-object-name', cause, 'Give the name of a stream.')
  }
  if (!catalog.has(name)) {
    const open = catalog.names().filter((stream) => !catalog.isDerived(stream))
    const cause = `${field} is ${JSON.stringify(name)}, but the catalog has no such stream.`
    const fix = `${suggest(name, open)} A new one goes under "streams" in millrace.yaml.`
    throw refusal('unknown-stream', cause, fix.trim())
  }
  catalog.checkSendable(name)
  return name
}

export function logicalId(id: unknown, field: string): string {
  const fix = 'Name the sender as lid://provider.application.instance, such as lid://acme.wms.one.'
  if (!isShortText(id) || !LOGICAL_ID.test(id)) {
    throw refusal('bad-logical-id', `${field} is missing, or is not a logical id.`, fix)
  }
  if (RESERVED_PART.test(id)) {
    throw refusal(
      'bad-logical-id',
      `${field} holds "infor", which Infor keeps for its own applications.`,
      fix,
    )
  }
  return id
}

export function isShortText(value: unknown): value is string {
  return typeof value === 'string' && value.length <= TEXT_LENGTH_MAX
}

export function refusal(code: string, cause: string, fix: string): MillraceError {
  return new MillraceError('usage', { code, cause, fix })
}
