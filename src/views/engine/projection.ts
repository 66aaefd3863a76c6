// What a document shows of one record. Values are cut from its text, so they keep their spelling.

import type { Path } from '../../model/json.ts'
import { eachField, fieldTexts, textAt } from '../../model/json-text.ts'
import type { Row } from '../../storage/store.ts'
import type { Picked } from '../result.ts'
import { isShown, ownFields } from '../stored/node-row.ts'
import type { ViewNode } from '../view.ts'

/** An object without the node's joins, or with `pluck` a plain value. */
export function ownText(node: ViewNode, row: Row): string {
  if (node.pluck) return textAt(row.value, node.pluck) ?? 'null'
  if (!node.select) return ownFields(node, row)
  return node.select.length === 0 ? '{}' : `{${pickedFields(node.select, 0, readerOf(row.value))}}`
}

/** Whether no document can tell two versions of a record apart. */
export function looksAlike(node: ViewNode, before: Row | undefined, after: Row, isNested: boolean): boolean {
  if (!isShown(before) || !isShown(after)) return !isShown(before) && !isShown(after)
  const showsAll = isNested && !node.select && !node.pluck
  if (showsAll || ownText(node, before) !== ownText(node, after)) return false
  const [old, current] = [readerOf(before.value), readerOf(after.value)]
  return (
    node.consulted.every((path) => old(path) === current(path)) &&
    JSON.stringify(before.terms) === JSON.stringify(after.terms)
  )
}

/** The row without the fields that assembly has no use for. */
export function narrowed(node: ViewNode, row: Row): Row {
  const shown = node.pluck ? [node.pluck] : node.select?.map(({ path }) => path)
  if (!shown) return row
  const names = [...shown, ...node.consulted].map(([name]) => name?.toString())
  if (names.includes(undefined)) return row
  const pieces = ['{']
  eachField(row.value, (name, text) => {
    if (names.includes(name)) pieces.push(pieces.length > 1 ? ',' : '', JSON.stringify(name), ':', text)
  })
  return { ...row, value: [...pieces, '}'].join('') }
}

type Reader = (path: Path) => string | undefined

/** Goes through the record once, however many values are read. */
function readerOf(record: string): Reader {
  const fields = fieldTexts(record)
  return (path) => {
    const text = path.length === 0 ? record : fields.get(String(path[0]))
    return text !== undefined && path.length > 1 ? textAt(text, path.slice(1)) : text
  }
}

/** `selection` share their first `depth` names. An object in which no value is found is left out. */
function pickedFields(selection: readonly Picked[], depth: number, read: Reader): string {
  let fields = ''
  for (const picked of selection) {
    const name = picked.as[depth]
    let text: string | undefined
    if (picked.as.length === depth + 1) text = read(picked.path)
    else {
      const group = selection.filter(({ as }) => as[depth] === name)
      const inner = group[0] === picked ? pickedFields(group, depth + 1, read) : ''
      text = inner === '' ? undefined : `{${inner}}`
    }
    if (text !== undefined) fields += `${fields && ','}${JSON.stringify(name)}:${text}`
  }
  return fields
}
