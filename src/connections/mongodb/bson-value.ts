// JSON as the BSON that outside readers query.

import { Decimal128, Long } from 'mongodb'
import { ExactNumber, parseDecimal } from '../../model/exact-number.ts'
import type { Json, JsonObject } from '../../model/json.ts'
import { keyFromCode } from '../../model/key.ts'

/** MongoDB promises 100 levels of nesting. */
const DEPTH_MAX = 100
const LONG_LIMIT = 2n ** 63n
const LONE_SURROGATE = /\p{Surrogate}/u

/** Converts one value, and remembers whether anything was lost. */
export class Conversion {
  /** What was lost, if anything was. */
  loss: string | undefined

  convert(value: Json, depth = 1): unknown {
    if (typeof value === 'string') return this.text(value)
    if (typeof value === 'number')
      return Math.abs(value) > Number.MAX_SAFE_INTEGER ? this.#whole(value) : value
    if (typeof value !== 'object' || value === null) return value
    if (value instanceof ExactNumber) return this.exact(value.text)
    if (depth > DEPTH_MAX) return this.lose(`it is nested more than ${DEPTH_MAX} levels deep`, null)
    return Array.isArray(value)
      ? value.map((item) => this.convert(item, depth + 1))
      : this.#fields(value, depth)
  }

  lose<Instead>(what: string, instead: Instead): Instead {
    this.loss ??= what
    return instead
  }

  protected text(text: string): string {
    return text
  }

  protected exact(text: string): unknown {
    if (/^-?\d{1,19}$/.test(text) && BigInt(text) < LONG_LIMIT && BigInt(text) >= -LONG_LIMIT)
      return Long.fromString(text)
    try {
      return Decimal128.fromString(text)
    } catch {
      return this.lose('a number has more digits than a Decimal128', text)
    }
  }

  /** Such a double stands for the digits that it prints, which are not its own. */
  #whole(value: number): unknown {
    return this.exact(new ExactNumber(String(value)).text)
  }

  /** A map, because the driver takes an object with a field `_bsontype` for one of its own. */
  #fields(object: JsonObject, depth: number): Map<string, unknown> {
    const fields = new Map<string, unknown>()
    for (const name of Object.keys(object)) {
      if (name.includes('\0')) this.lose('the name of a field holds a NUL', null)
      else fields.set(this.text(name), this.convert(object[name] as Json, depth + 1))
    }
    return fields
  }
}

/** Counts as lost half of a surrogate pair too, which UTF-8 cannot hold. */
export class StrictConversion extends Conversion {
  protected override text(text: string): string {
    return LONE_SURROGATE.test(text) ? this.lose('a text is not Unicode', text) : text
  }
}

/** Counts as lost whatever could make two different keys equal to the unique index. */
export class KeyConversion extends StrictConversion {
  protected override exact(text: string): unknown {
    const { digits, point } = parseDecimal(text)
    const double = parseDecimal(Math.min(Math.abs(Number(text)), Number.MAX_VALUE).toPrecision(60))
    const equalsDouble = digits.length > point && digits.slice(0, 25) === double.digits.slice(0, 25)
    return equalsDouble ? this.lose('a double has the same value', text) : super.exact(text)
  }
}

/** A row's `__pk`: its key as a document, or as its code where BSON cannot hold the key exactly. */
export function primaryKey(code: string): unknown {
  const conversion = new KeyConversion()
  try {
    const key = conversion.convert(keyFromCode(code)) as Map<string, unknown>
    return conversion.loss || (key.size === 0) !== (code === '') ? code : key
  } catch {
    return code
  }
}
