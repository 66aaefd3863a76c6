// A definition is edited by path, so that whatever no form shows stays as it is.
// A draft may hold anything, so nothing here trusts its shape.

import { isObject } from '../../api/json.ts'

export type Definition = Readonly<Record<string, unknown>>
export type Path = readonly (string | number)[]

/** Settings that go with the last thing in them. */
const NEVER_EMPTY = new Set<unknown>(
  'audience complete entry exit fields goal lookup track window'.split(' '),
)

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce<unknown>(
    (value, key) =>
      (isObject(value) || Array.isArray(value)) && Object.hasOwn(value, key)
        ? Reflect.get(value, key)
        : undefined,
    root,
  )
}

export function textAt(root: unknown, path: Path): string | undefined {
  const value = valueAt(root, path)
  return typeof value === 'string' ? value : undefined
}

export function keysAt(root: unknown, path: Path): string[] {
  const value = valueAt(root, path)
  return isObject(value) ? Object.keys(value) : []
}

/** The paths of a list's items. Some settings take one item in place of a list. */
export function itemsAt(root: unknown, path: Path): Path[] {
  const value = valueAt(root, path)
  if (Array.isArray(value)) return value.map((_, index) => [...path, index])
  return value === undefined ? [] : [path]
}

/** A copy with one value changed. Undefined removes it. */
export function withValue(root: Definition, path: Path, value: unknown): Definition {
  return value === undefined && valueAt(root, path) === undefined
    ? root
    : (put(root, path, value) as Definition)
}

export function withItem(root: Definition, path: Path, item: unknown): Definition {
  return withValue(root, path, [...itemsAt(root, path).map((each) => valueAt(root, each)), item])
}

/** The renamed key keeps its place. */
export function withKeyRenamed(root: Definition, path: Path, from: string, to: string): Definition {
  const entries = keysAt(root, path).map((key) => [key === from ? to : key, valueAt(root, [...path, key])])
  return withValue(root, path, Object.fromEntries(entries))
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((key, index) => index < path.length && String(path[index]) === String(key))
}

/** The word, with a number if it is taken. */
export function freeName(word: string, taken: readonly string[]): string {
  let name = word
  for (let number = 2; taken.includes(name); number++) name = `${word}-${number}`
  return name
}

function put(parent: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value
  const child = put(valueAt(parent, [key]), rest, value)
  const isGone =
    child === undefined ||
    (value === undefined && NEVER_EMPTY.has(key) && Object.keys(child as object).length === 0)
  if (Array.isArray(parent) && typeof key === 'number')
    return isGone ? parent.toSpliced(key, 1) : parent.with(key, child)
  const entries = Object.entries({ ...(isObject(parent) ? parent : {}), [key]: child })
  return Object.fromEntries(entries.filter(([name]) => !(isGone && name === String(key))))
}
