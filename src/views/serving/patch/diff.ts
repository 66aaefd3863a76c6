// Makes a JSON Patch (RFC 6902) from two texts without parsing their values, so that numbers keep their digits.

import { fieldTexts, itemTexts } from '../../../model/json-text.ts'
import { align } from './align.ts'

/** Each level scans its text again, so a deeper value is replaced whole. */
const DEPTH_MAX = 32

interface Place {
  /** A JSON Pointer (RFC 6901). */
  readonly pointer: string
  readonly depth: number
}

/** Tells which items of two arrays are the same one. */
type Likeness = (item: string) => string

/** Equal text, and then an equal first field, which is most often the key of a record that has changed. */
const LIKENESSES: readonly Likeness[] = [(item) => item, (item) => item.slice(0, item.indexOf(',') + 1)]

/** The patch that turns one object into another. It is empty if only the order of their fields differs. */
export function jsonPatch(before: string, after: string): string {
  return `[${objectEdits(before, after, { pointer: '', depth: 0 }).join(',')}]`
}

function valueEdits(before: string, after: string, place: Place): string[] {
  if (before === after) return []
  const whole = [operation('replace', place, after)]
  const kind = before[0] === after[0] && place.depth < DEPTH_MAX ? after[0] : undefined
  if (kind !== '{' && kind !== '[') return whole
  const parts = (kind === '{' ? objectEdits : arrayEdits)(before, after, place)
  return lengthOf(parts) < lengthOf(whole) ? parts : whole
}

function objectEdits(before: string, after: string, place: Place): string[] {
  const [old, now] = [fieldTexts(before), fieldTexts(after)]
  const removals = [...old.keys()].filter((name) => !now.has(name))
  const changes = [...now].flatMap(([name, text]) => {
    const was = old.get(name)
    if (was === text) return []
    const inner = inside(place, name)
    return was === undefined ? [operation('add', inner, text)] : valueEdits(was, text, inner)
  })
  return [...removals.map((name) => operation('remove', inside(place, name))), ...changes]
}

/** Works from the front, so that all items before the one in hand have their final places. */
function arrayEdits(before: string, after: string, place: Place): string[] {
  const edits: string[] = []
  let index = 0

  function change(was: string | undefined, item: string | undefined): void {
    if (was !== item) {
      const inner = inside(place, String(index))
      if (item === undefined) edits.push(operation('remove', inner))
      else if (was === undefined) edits.push(operation('add', inner, item))
      else for (const edit of valueEdits(was, item, inner)) edits.push(edit)
    }
    if (item !== undefined) index++
  }

  function pair(old: readonly string[], now: readonly string[], attempt: number): void {
    const likeness = LIKENESSES[attempt]
    if (!likeness || old.length === 0 || now.length === 0) {
      for (let at = 0; at < Math.max(old.length, now.length); at++) change(old[at], now[at])
      return
    }
    let [oldStart, nowStart] = [0, 0]
    for (const [x, y] of align(old.map(likeness), now.map(likeness))) {
      if (x > oldStart || y > nowStart) pair(old.slice(oldStart, x), now.slice(nowStart, y), attempt + 1)
      change(old[x], now[y])
      oldStart = x + 1
      nowStart = y + 1
    }
    pair(old.slice(oldStart), now.slice(nowStart), attempt + 1)
  }

  pair(itemTexts(before), itemTexts(after), 0)
  return edits
}

function inside({ pointer, depth }: Place, step: string): Place {
  return { pointer: `${pointer}/${step.replaceAll('~', '~0').replaceAll('/', '~1')}`, depth: depth + 1 }
}

function operation(op: 'add' | 'remove' | 'replace', { pointer }: Place, value?: string): string {
  return `{"op":"${op}","path":${JSON.stringify(pointer)}${value === undefined ? '' : `,"value":${value}`}}`
}

function lengthOf(edits: readonly string[]): number {
  return edits.reduce((length, edit) => length + edit.length + 1, 0)
}
