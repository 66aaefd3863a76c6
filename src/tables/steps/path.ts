// FairCom's paths: a field, then `.name`, `[0]`, `[last]` or `[last-1]`. Any name may be quoted, as in
// `["a.b"]`, `['a.b']` or `."a.b"`.

import { fieldOf, isObject, type Json, type Path, setField } from '../../model/json.ts'

export interface RecordPath {
  readonly field: string
  /** A negative number counts from the end, and -1 is the last item. */
  readonly route: Path
}

/** A write pads an array with nulls, and so must not reach far. */
export const WRITTEN_INDEX_MAX = 9999
const PARTS_MAX = 100
const QUOTED = /"(?:[^"\\]|\\["\\])*"|'(?:[^'\\]|\\['\\])*'/.source
/** A bare `*` would be a wildcard in JSONPath, and so is no name. */
const PART = new RegExp(
  String.raw`\.(?:(${QUOTED})|(?!\*(?:$|[.[]))([^.[\]]+))|\[(?:(\d{1,9})|last(?:-(\d{1,9}))?|(${QUOTED}))\]`,
  'y',
)

/** Undefined if it is no path. */
export function parsePath(text: string): RecordPath | undefined {
  const source = text.startsWith('[') ? text : `.${text}`
  const parts: (string | number)[] = []
  for (let at = 0; at < source.length; at = PART.lastIndex) {
    PART.lastIndex = at
    const match = PART.exec(source)
    if (!match || parts.length > PARTS_MAX) return undefined
    const [, afterDot, name, index, back = '0', quoted = afterDot] = match
    const number = index === undefined ? -1 - Number(back) : Number(index)
    parts.push(name ?? quoted?.slice(1, -1).replace(/\\(.)/g, '$1') ?? number)
  }
  const [field, ...route] = parts
  return typeof field === 'string' ? { field, route } : undefined
}

/** Undefined where the route leads nowhere. */
export function readAt(root: Json | undefined, route: Path): Json | undefined {
  let value = root
  for (const part of route) {
    if (typeof part === 'number') value = Array.isArray(value) ? value.at(part) : undefined
    else value = isObject(value) ? fieldOf(value, part) : undefined
  }
  return value
}

/** A copy with the value in place, and with what was missing on the way. Undefined if something else is in the way. */
export function withValueAt(root: Json | undefined, route: Path, value: Json): Json | undefined {
  const [part, ...rest] = route
  if (part === undefined) return value
  const inner = withValueAt(readAt(root, [part]), rest, value)
  if (inner === undefined) return undefined
  return typeof part === 'number' ? withItem(root ?? [], part, inner) : withProperty(root ?? {}, part, inner)
}

function withItem(list: Json, index: number, item: Json): Json | undefined {
  if (!Array.isArray(list)) return undefined
  const at = index < 0 ? Math.max(list.length, 1) + index : index
  if (at < 0) return undefined
  return Array.from({ length: Math.max(list.length, at + 1) }, (_, each) =>
    each === at ? item : (list[each] ?? null),
  )
}

function withProperty(object: Json, name: string, value: Json): Json | undefined {
  if (!isObject(object)) return undefined
  const copy = { ...object }
  setField(copy, name, value)
  return copy
}
