import { MillraceError } from '../../model/problem.ts'
import type { Item } from '../../runtime/operation.ts'
import type { Table } from '../../storage/store.ts'
import type { Documents, KeyOrValue } from '../documents.ts'
import { documentIn, readMeta } from '../stored/document-row.ts'

/** A document that somebody follows. */
export interface Subject {
  /** The first of these that has a document is meant. */
  readonly keys: readonly KeyOrValue[]
  readonly head: string
  /** What the last look found. Its cursor is the document's hash. */
  readonly current?: Item | undefined
}

export const GONE: Item = { json: 'null', cursor: 'none' }

/**
 * What each subject is now: its `current` itself if that still holds, or an error if its key cannot be one.
 * Only the documents that have changed are read.
 */
export function look(documents: Documents, subjects: readonly Subject[]): Promise<(Item | MillraceError)[]> {
  return documents.read(async ({ view, table }) => {
    const asked = askingOnce(table)
    const places: (string[] | MillraceError)[] = []
    for (const { keys, head } of subjects)
      places.push(await documents.rowKeys(asked, keys, head, view).catch(ifMisfit))
    const rowKeys = places.flatMap((place) => (Array.isArray(place) ? place : []))
    const metas = await table.getMeta(rowKeys)
    const hashes = new Map(rowKeys.map((key, index) => [key, readMeta(metas[index] ?? '').hash]))
    const seen = places.map((place, index) => {
      if (!Array.isArray(place)) return place
      const key = place.find((each) => hashes.get(each))
      const { current } = subjects[index] as Subject
      if (key === undefined) return GONE
      return current?.cursor === hashes.get(key) ? (current as Item) : key
    })
    const changed = seen.filter((each) => typeof each === 'string')
    const rows = new Map((changed.length > 0 ? await table.get(changed) : []).map((row) => [row?.key, row]))
    return seen.map((each) => {
      if (typeof each !== 'string') return each
      const row = rows.get(each)
      const json = documentIn(row?.value)
      return row && json ? { json, cursor: readMeta(row.meta).hash } : GONE
    })
  })
}

/** Each bare key has the table asked for the same first row. */
function askingOnce(table: Table): Pick<Table, 'keys'> {
  const answers = new Map<string | undefined, Promise<string[]>>()
  return {
    keys(range) {
      const answer = answers.get(range.after) ?? table.keys(range)
      answers.set(range.after, answer)
      return answer
    },
  }
}

/** A HEAD that only a rebuild will bring has no documents yet. */
function ifMisfit(error: unknown): string[] | MillraceError {
  if (error instanceof MillraceError && error.kind === 'not-found') return []
  if (error instanceof MillraceError && error.kind === 'usage') return error
  throw error
}
