import type { Path } from '../model/json.ts'

/** `.name`, `[0]`, `['a name']` or `["a name"]`. Some programs write a dot before a bracket. */
const STEP =
  /\.([^\s.[\]*?@()'",]+)|\.?\[\s*(?:(\d{1,9})|'((?:[^'\\]|\\['"\\])*)'|"((?:[^"\\]|\\['"\\])*)")\s*\]/gy

/** Reads a JSON path that leads to one field, such as `$.a['b c'][0]`. Undefined for any other text. */
export function parseJsonPath(text: string): Path | undefined {
  if (!text.startsWith('$')) return undefined
  const rest = text.slice(1)
  const steps = [...rest.matchAll(STEP)]
  if (steps.map(([whole]) => whole).join('') !== rest) return undefined
  const path = steps.map(([, name, index, single, double = '']) =>
    index === undefined ? (name ?? (single ?? double).replace(/\\(.)/g, '$1')) : Number(index),
  )
  return typeof path[0] === 'string' ? path : undefined
}
