import { documentKey, documentRange, keyCodeIn } from '../stored/document-row.ts'
import { isShownByMeta } from '../stored/node-row.ts'
import type { Sweep } from '../stored/state.ts'
import type { Tables } from '../stored/tables.ts'
import type { View, ViewNode } from '../view.ts'
import { type Refresh, SLICE_DOCUMENTS_MAX } from './refresh.ts'

export function newSweep(): Sweep {
  return { pass: 0 }
}

/** Such a sweep will see every change, so nothing needs to be walked up from. */
export function isUnstarted(sweep: Sweep | undefined): boolean {
  return sweep?.pass === 0 && sweep.after === undefined
}

/** Does one slice, and gives what is left of the sweep. */
export async function stepSweep(
  { pass, after }: Sweep,
  view: View,
  tables: Tables,
  refresh: Refresh,
): Promise<Sweep | undefined> {
  const head = view.heads[Math.floor(pass / 2)]
  if (!head) return undefined
  const { keys, last } = await (pass % 2 === 0 ? orphansOf : recordsOf)(head, tables, after)
  if (last === undefined) return { pass: pass + 1 }
  const done = keys.length > 0 ? await refresh(keys) : 0
  if (done === 0 && keys.length > 0) return { pass, after }
  return { pass, after: done < keys.length ? keyCodeIn(keys[done - 1] as string) : last }
}

interface Slice {
  readonly keys: readonly string[]
  /** The key code up to which the slice reaches. Undefined at the end of the pass. */
  readonly last: string | undefined
}

/** The documents whose HEAD record is gone or hidden. A hidden one could go before the next pass, with no trail. */
async function orphansOf(head: ViewNode, tables: Tables, after: string | undefined): Promise<Slice> {
  const range = { ...documentRange(head.id), rowsMax: SLICE_DOCUMENTS_MAX }
  const keys = await tables.documents.keys(
    after === undefined ? range : { ...range, after: documentKey(head.id, after) },
  )
  const codes = keys.map(keyCodeIn)
  const records = await tables.of(head).getMeta(codes)
  return { keys: keys.filter((_, index) => !isShownByMeta(records[index])), last: codes.at(-1) }
}

async function recordsOf(head: ViewNode, tables: Tables, after: string | undefined): Promise<Slice> {
  const codes = await tables.of(head).keys({ after, rowsMax: SLICE_DOCUMENTS_MAX })
  return { keys: codes.map((code) => documentKey(head.id, code)), last: codes.at(-1) }
}
