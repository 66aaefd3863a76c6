import { eachField } from './json-text.ts'

/** `r` (snapshot), `c` and `u` all mean "this is the record now"; `d` deletes it. */
export type Op = 'r' | 'c' | 'u' | 'd'

/** A change event whose records are still JSON text. A record that is null or missing is null. */
export interface Change {
  readonly op: Op
  readonly before: string | null
  readonly after: string | null
}

export function isOp(value: unknown): value is Op {
  return value === 'r' || value === 'c' || value === 'u' || value === 'd'
}

/** Records without nesting, in the usual order of fields. Braces alone then show where each ends. */
const FLAT_CHANGE =
  /^\{"op":"([rcu])","before":(?:null|(\{[^{}]*\})),"after":(\{[^{}]*\})(?:,"source":\{[^{}]*\})?(?:,"ts_ms":\d+)?\}$/

/** Cuts a payload apart. Undefined if it is no change event, or lacks the record that its `op` needs. */
export function readChange(payload: string): Change | undefined {
  if (!payload.trimStart().startsWith('{')) return undefined
  const flat = FLAT_CHANGE.exec(payload)
  if (flat) return { op: flat[1] as Op, before: flat[2] ?? null, after: flat[3] as string }
  let op: string | undefined
  let before: string | null = null
  let after: string | null = null
  eachField(payload, (name, text) => {
    if (name === 'op') op = text.includes('\\') ? JSON.parse(text) : text.slice(1, -1)
    else if (name === 'before') before = text.startsWith('{') ? text : null
    else if (name === 'after') after = text.startsWith('{') ? text : null
  })
  return isOp(op) && (op === 'd' || after !== null) ? { op, before, after } : undefined
}

export function writeChange({ op, before, after }: Change): string {
  return `{"op":"${op}","before":${before},"after":${after}}`
}
