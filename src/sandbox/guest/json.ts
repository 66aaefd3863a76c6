type Visitor = (this: unknown, name: string, value: unknown) => unknown
type Fields = Record<string, unknown>

export interface ExactJson {
  parse(text: string): unknown
  stringify(value: unknown): string | undefined
}

/**
 * Runs inside the sandbox, from its source, and uses nothing from around it. Adds `ExactNumber`, and makes `JSON` exact.
 * A long number passes through the built-in functions as a string that begins with `mark`, which is random.
 */
export function installJson(mark: string, markLongNumbers: (text: string) => string | undefined): ExactJson {
  const { parse: nativeParse, stringify: nativeStringify } = JSON
  const { apply, defineProperty, deleteProperty } = Reflect
  const { freeze, keys } = Object
  const toBigInt = BigInt
  const toNumber = Number
  const unbound = <This, Rest extends unknown[], Result>(method: (this: This, ...rest: Rest) => Result) =>
    Function.prototype.call.bind(method) as (self: This, ...rest: Rest) => Result
  const indexOf = unbound<string, [string, number?], number>(String.prototype.indexOf)
  const slice = unbound<string, [number, number?], string>(String.prototype.slice)
  const startsWith = unbound<string, [string], boolean>(String.prototype.startsWith)
  const exec = unbound<RegExp, [string], unknown>(RegExp.prototype.exec)
  const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/
  const opening = `"${mark}`
  let writing = false
  let marks = 0

  function checked(value: unknown): string {
    const text = `${value}`
    if (exec(NUMBER, text)) return text
    throw new SyntaxError(`${nativeStringify(slice(text, 0, 50))} is not a JSON number`)
  }

  function toJson(digits: string): string {
    if (!writing) return digits
    marks++
    return mark + digits
  }

  class ExactNumber {
    readonly text: string

    constructor(text: unknown) {
      this.text = checked(text)
      freeze(this)
    }

    toString(): string {
      return this.text
    }

    valueOf(): number {
      return toNumber(this.text)
    }

    /** A library's deep copy is not frozen, so the text is checked again. */
    toJSON(): string {
      return toJson(checked(this.text))
    }
  }

  function isMarked(value: unknown): value is string {
    return typeof value === 'string' && startsWith(value, mark)
  }

  function unmark(_name: string, value: unknown): unknown {
    if (!isMarked(value)) return value
    const digits = slice(value, mark.length + 1)
    return value[mark.length] === 'n' ? toBigInt(digits) : new ExactNumber(digits)
  }

  function parse(text: string): unknown {
    const marked = markLongNumbers(text)
    if (marked === undefined) return nativeParse(text)
    try {
      return nativeParse(marked, unmark)
    } catch (error) {
      // A syntax error should speak of the text as it was given.
      nativeParse(text)
      throw error
    }
  }

  /** The built-in walk would show marks to the reviver, or enter an `ExactNumber`. */
  function revive(holder: Fields, name: string, reviver: Visitor): unknown {
    const value = holder[name]
    if (typeof value === 'object' && value !== null && !(value instanceof ExactNumber)) {
      for (const field of keys(value)) {
        const revived = revive(value as Fields, field, reviver)
        if (revived === undefined) deleteProperty(value, field)
        else
          defineProperty(value, field, {
            value: revived,
            writable: true,
            enumerable: true,
            configurable: true,
          })
      }
    }
    return apply(reviver, holder, [name, value])
  }

  /** Shows the replacer long numbers as they are, and takes them from it. */
  function exactly(replacer: Visitor): Visitor {
    return function (name, value) {
      const given = apply(replacer, this, [name, isMarked(value) ? (this as Fields)[name] : value])
      if (given instanceof ExactNumber) return given.toJSON()
      if (typeof given === 'bigint') return toJson(`${given}`)
      return isMarked(value) && typeof given === 'object' && given === (this as Fields)[name] ? value : given
    }
  }

  function withoutMarks(text: string): string {
    let bare = ''
    let copied = 0
    for (let at = indexOf(text, opening); at !== -1; at = indexOf(text, opening, copied)) {
      const end = indexOf(text, '"', at + 1)
      bare += slice(text, copied, at) + slice(text, at + opening.length, end)
      copied = end + 1
    }
    return bare + slice(text, copied)
  }

  function stringify(value: unknown, replacer?: unknown, space?: string | number): string | undefined {
    const wasWriting = writing
    const marksBefore = marks
    writing = true
    try {
      const visitor = typeof replacer === 'function' ? exactly(replacer as Visitor) : replacer
      const text = nativeStringify(value, visitor as Visitor, space)
      return marks === marksBefore || text === undefined ? text : withoutMarks(text)
    } finally {
      writing = wasWriting
    }
  }

  const define = (owner: object, name: string, value: unknown): boolean =>
    defineProperty(owner, name, { value, writable: true, configurable: true })
  freeze(ExactNumber.prototype)
  define(globalThis, 'ExactNumber', ExactNumber)
  define(BigInt.prototype, 'toJSON', function (this: bigint) {
    return toJson(`${this}`)
  })
  define(JSON, 'stringify', stringify)
  define(JSON, 'parse', (text: unknown, reviver?: unknown) => {
    const value = parse(`${text}`)
    return typeof reviver === 'function' ? revive({ '': value }, '', reviver as Visitor) : value
  })
  return { parse, stringify }
}
