export interface Format {
  /** One value, with text in quotes. */
  show(value: unknown): string
  /** The arguments of `console.log`. */
  line(values: readonly unknown[]): string
  cut(text: string): string
}

/** Runs inside the sandbox, from its source, and uses nothing from around it. Its work is bounded, whatever the value. */
export function makeFormat(): Format {
  const LENGTH_MAX = 8000
  const DEPTH_MAX = 6
  const ITEMS_MAX = 100
  const { stringify } = JSON
  const Exact = Reflect.get(globalThis, 'ExactNumber')
  let room = 0

  function cut(text: string): string {
    return text.length > LENGTH_MAX ? `${text.slice(0, LENGTH_MAX)}…` : text
  }

  function list<Item>(items: Iterable<Item>, count: number, each: (item: Item) => string): string {
    const shown: string[] = []
    for (const item of items) {
      if (shown.length === ITEMS_MAX || room <= 0) break
      shown.push(each(item))
    }
    if (shown.length < count) shown.push(`… ${count - shown.length} more`)
    return count === 0 ? '' : ` ${shown.join(', ')} `
  }

  function atom(value: unknown): string | undefined {
    if (typeof value === 'string') return stringify(cut(value))
    if (typeof value === 'bigint') return `${value}n`
    if (typeof value === 'function') return `[Function ${value.name || '(anonymous)'}]`
    if (typeof value !== 'object' || value === null) return String(value)
    if (value instanceof Date) return value.toJSON() ?? 'Invalid Date'
    if (value instanceof Error) return cut(`${value.name}: ${value.message}`)
    if (value instanceof RegExp || value instanceof Exact) return cut(String(value))
    return undefined
  }

  function inspect(value: unknown, around: readonly unknown[]): string {
    const text = atom(value)
    room -= (text?.length ?? 0) + 2
    if (text !== undefined) return text
    if (around.includes(value)) return '[Circular]'
    if (around.length === DEPTH_MAX) return Array.isArray(value) ? '[Array]' : '[Object]'
    const inner = (item: unknown): string => inspect(item, [...around, value])
    if (Array.isArray(value)) return `[${list(value, value.length, inner)}]`
    const kind = Object.getPrototypeOf(value)?.constructor?.name ?? 'Object'
    if (value instanceof Set) return `${kind} {${list(value, value.size, inner)}}`
    if (value instanceof Map)
      return `${kind} {${list(value, value.size, (pair) => pair.map(inner).join(' => '))}}`
    if (ArrayBuffer.isView(value) && 'length' in value) {
      return `${kind} [${list(value as Uint8Array, value.length as number, inner)}]`
    }
    const names = Object.keys(value as object)
    const fields = list(names, names.length, (name) => {
      const field = Object.getOwnPropertyDescriptor(value, name)
      room -= name.length
      const label = /^[A-Za-z_$][\w$]{0,99}$/.test(name) ? name : atom(name)
      return `${label}: ${field?.get ? '[Getter]' : inner(field?.value)}`
    })
    return `${kind === 'Object' ? '' : `${kind} `}{${fields}}`
  }

  function show(value: unknown): string {
    room = LENGTH_MAX
    try {
      return cut(inspect(value, []))
    } catch {
      return '[Unreadable]'
    }
  }

  function line(values: readonly unknown[]): string {
    const plain = (value: unknown): string => (typeof value === 'string' ? cut(value) : show(value))
    let next = 1
    let text = values.length === 0 ? '' : plain(values[0])
    if (typeof values[0] === 'string' && values.length > 1 && text.includes('%')) {
      text = text.replace(/%[sdifjoO%]/g, (slot) => {
        if (slot === '%%') return '%'
        return next < values.length ? plain(values[next++]) : slot
      })
    }
    while (next < values.length && text.length <= LENGTH_MAX) text += ` ${plain(values[next++])}`
    return cut(text)
  }

  return { show, line, cut }
}
