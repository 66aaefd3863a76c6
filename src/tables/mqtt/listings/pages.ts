// Pages of things that are in the order of their names.

import { MillraceError } from '../../../model/problem.ts'
import type { Page } from '../../../runtime/operation.ts'
import type { Engine } from '../../engine.ts'

export async function durably({ file }: Engine, read: () => Page): Promise<Page> {
  const page = file.read(read)
  await file.flush()
  return page
}

export function pageOf(items: readonly object[], last: string | undefined): Page {
  const cursor = last === undefined ? null : Buffer.from(last).toString('base64url')
  return { items: items.map((item) => JSON.stringify(item)), cursor, more: cursor !== null }
}

export function nameIn(cursor = ''): string {
  const name = Buffer.from(cursor, 'base64url').toString()
  if (Buffer.from(name).toString('base64url') === cursor) return name
  const fix = 'Use the cursor of an earlier page, or none.'
  throw new MillraceError('usage', {
    code: 'bad-cursor',
    cause: 'this is no cursor of topics or clients.',
    fix,
  })
}
