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
  const FIELD = { writable: true, enumerable: true, configurable: true }
  let writing = false
  let marks = 0
  let anyExact = false

  function checked(value: unknown): string {
    const text = `${value}`
    if (exec(NUMBER, text)) return text
    throw new SyntaxError(`${nativeStringify(slice(text, 0, 50))} is not a JSON number`)
  }

  function marked(number: string): string {
    marks++
    return mark + number
  }

  /** `stringify` gives `toJSON` a name. Anyone else gets the digits as text. */
  function toJson(kind: 'n' | 'x', digits: string, name: unknown): string {
    return writing && typeof name === 'string' ? marked(kind + digits) : digits
  }

  class ExactNumber {
    readonly text: string

    constructor(text: unknown) {
      this.text = checked(text)
      freeze(this)
      anyExact = true
    }

    toString(): string {
      return this.text
    }

    valueOf(): number {
      return toNumber(this.text)
    }

    /** A library's deep copy is not frozen, so the text is checked again. */
    toJSON(name?: unknown): string {
      return toJson('x', checked(this.text), name)
    }
  }

  function isMarked(value: unknown): value is string {
    return typeof value === 'string' && startsWith(value, mark)
  }

  function numberOf(text: string): bigint | ExactNumber {
    const digits = slice(text, mark.length + 1)
    return text[mark.length] === 'n' ? toBigInt(digits) : new ExactNumber(digits)
  }

  function unmark(_name: string, value: unknown): unknown {
    return typeof value === 'string' && value.length > mark.length && isMarked(value)
      ? numberOf(value)
      : value
  }

  function parse(text: string): unknown {
    const withMarks = markLongNumbers(text)
    if (withMarks === undefined) return nativeParse(text)
    try {
      return nativeParse(withMarks, unmark)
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
        else defineProperty(value, field, { ...FIELD, value: revived })
      }
    }
    return apply(reviver, holder, [name, value])
  }

  /** Shows the replacer long numbers as they are, and takes them from it. */
  function exactly(replacer: Visitor): Visitor {
    return function (name, value) {
      const given = apply(replacer, this, [name, isMarked(value) ? numberOf(value) : value])
      if (given instanceof ExactNumber) return marked(`x${checked(given.text)}`)
      return typeof given === 'bigint' ? marked(`n${given}`) : given
    }
  }

  /** What a `toJSON` gives is not asked for its own, so a long number from one takes a second, slower pass. */
  function write(value: unknown, replacer: unknown, space: string | number | undefined): string | undefined {
    if (typeof replacer === 'function') return nativeStringify(value, exactly(replacer as Visitor), space)
    try {
      const text = nativeStringify(value, replacer as string[], space)
      if (
        !anyExact ||
        replacer ||
        text === undefined ||
        indexOf(text, space ? '"text":' : '{"text":"') === -1
      )
        return text
    } catch (error) {
      if (replacer || (error as Error | undefined)?.message !== 'Do not know how to serialize a BigInt')
        throw error
    }
    return nativeStringify(
      value,
      exactly((_name, field) => field),
      space,
    )
  }

  /** A script's own `toJSON` can get a mark, and build on it. The host relies on what comes out being JSON. */
  function withoutMarks(text: string): string {
    let bare = ''
    let copied = 0
    for (let at = indexOf(text, mark); at !== -1; at = indexOf(text, mark, copied)) {
      const end = indexOf(text, '"', at)
      const digits = slice(text, at + mark.length + 1, end)
      if (text[at - 1] !== '"' || text[at - 2] === '\\' || text[end + 1] === ':' || !exec(NUMBER, digits))
        throw new TypeError("A toJSON has changed what a long number's toJSON gave. Use String(number)")
      bare += slice(text, copied, at - 1) + digits
      copied = end + 1
    }
    return bare + slice(text, copied)
  }

  function stringify(value: unknown, replacer?: unknown, space?: string | number): string | undefined {
    const wasWriting = writing
    const marksBefore = marks
    writing = true
    try {
      const text = write(value, replacer, space)
      return marks === marksBefore || text === undefined ? text : withoutMarks(text)
    } finally {
      writing = wasWriting
    }
  }

  const define = (owner: object, name: string, value: unknown): boolean =>
    defineProperty(owner, name, { value, writable: true, configurable: true })
  freeze(ExactNumber.prototype)
  define(globalThis, 'ExactNumber', ExactNumber)
  define(BigInt.prototype, 'toJSON', function (this: bigint, name?: unknown) {
    return toJson('n', `${this}`, name)
  })
  // It would be written as {}, and a forgotten `await` would pass unseen.
  define(Promise.prototype, 'toJSON', (name: string) => {
    if (name !== '' && +name >= 0) throw new TypeError('A list holds a promise. Use await Promise.all(list)')
    throw new TypeError(`${name ? nativeStringify(name) : 'The value'} is a promise. Put "await" before it`)
  })
  define(JSON, 'stringify', stringify)
  define(JSON, 'parse', (text: unknown, reviver?: unknown) => {
    const value = parse(`${text}`)
    return typeof reviver === 'function' ? revive({ '': value }, '', reviver as Visitor) : value
  })
  return { parse, stringify }
}
