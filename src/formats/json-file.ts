import { type Json, type JsonObject, type Path, parseJson, setField } from '../model/json.ts'
import { MillraceError } from '../model/problem.ts'
import { Spot } from './spot.ts'

const DEPTH_MAX = 200

const BLANK = /\s+|\/\/.*|\/\*[\s\S]*?\*\//y
const TEXT = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"/y
const WORD = /(?:-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null)(?![\w.])/y

const QUOTE_IT = 'Put names and text between plain double quotes, on one line.'

/**
 * A JSON file that knows where its values stand. It allows comments and trailing commas.
 * Unlike those of `JSON.parse`, its errors quote nothing of the file, which may hold passwords.
 * A library's tree would still need this walk, for exact numbers, repeated names and a limit on depth before it recurses.
 */
export class JsonFile {
  readonly value: Json
  readonly #text: string
  readonly #name: string
  readonly #root: Spot
  #at = 0

  constructor(text: string, name: string) {
    this.#text = text
    this.#name = name
    if (this.#peek() === '') throw this.#refusal('the file is empty.', 'Check that it is the right file.')
    this.#root = new Spot(this.#at)
    this.value = this.#read(this.#root, 0)
    if (this.#peek() === '') return
    throw this.#refusal('more follows the end of the JSON.', 'Look above for a "}" too many.')
  }

  /** `file:line:column` of a setting's key or value, or of the nearest one above it that the file has. */
  placeOf(path: Path, part: 'key' | 'value'): string {
    return this.#place(this.#root.offsetOf(path, part))
  }

  #read(spot: Spot, depth: number): Json {
    const first = this.#peek()
    spot.value = this.#at
    if (depth > DEPTH_MAX)
      throw this.#refusal(`the file has more than ${DEPTH_MAX} levels.`, 'Nest less deeply.')
    if (first === '{') return this.#object(spot, depth)
    if (first === '[') {
      const items: Json[] = []
      this.#members(']', () => items.push(this.#read(spot.add(items.length, this.#at), depth + 1)))
      return items
    }
    if (first === '"') return this.#string()
    const word = this.#match(WORD)
    if (word === undefined) throw this.#expected('a value', QUOTE_IT)
    return parseJson(word)
  }

  #object(spot: Spot, depth: number): JsonObject {
    const object: JsonObject = {}
    this.#members('}', () => {
      const offset = this.#at
      if (this.#peek() !== '"') throw this.#expected('a name in double quotes', QUOTE_IT)
      const name = this.#string()
      if (Object.hasOwn(object, name)) {
        const cause = `${JSON.stringify(name)} is already set at ${this.#place(spot.offsetOf([name], 'key'))}.`
        const fix = 'Merge the two, or remove one.'
        throw new MillraceError('project', { code: 'duplicate-key', place: this.#place(offset), cause, fix })
      }
      if (!this.#skip(':')) throw this.#expected('":"', 'Write "name": value.')
      setField(object, name, this.#read(spot.add(name, offset), depth + 1))
    })
    return object
  }

  #members(end: string, readMember: () => void): void {
    this.#at++
    while (!this.#skip(end)) {
      readMember()
      if (this.#skip(',') || this.#peek() === end) continue
      throw this.#expected(`"," or "${end}"`, 'Add a comma after the previous value, or close the bracket.')
    }
  }

  #string(): string {
    const start = this.#at
    try {
      return JSON.parse(this.#match(TEXT) ?? '')
    } catch {
      this.#at = start
      const cause = 'this text does not end on its line, or holds a tab or a lone backslash.'
      throw this.#refusal(
        cause,
        'Close it with ". Inside it, write \\\\ for \\, \\t for a tab and \\n for a line end.',
      )
    }
  }

  /** The next character that is neither blank nor in a comment. It is empty at the end. */
  #peek(): string {
    while (this.#match(BLANK) !== undefined);
    return this.#text.charAt(this.#at)
  }

  #skip(character: string): boolean {
    if (this.#peek() !== character) return false
    this.#at++
    return true
  }

  #match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#at
    const match = pattern.exec(this.#text)?.[0]
    this.#at += match?.length ?? 0
    return match
  }

  #expected(what: string, fix: string): MillraceError {
    if (this.#peek() !== '') return this.#refusal(`expected ${what}.`, fix)
    return this.#refusal(
      'the file ends too early.',
      'Close every { and [, and check that it was saved whole.',
    )
  }

  #refusal(cause: string, fix: string): MillraceError {
    return new MillraceError('project', { code: 'bad-json', place: this.#place(this.#at), cause, fix })
  }

  #place(offset: number): string {
    const lines = this.#text.slice(0, offset).split('\n')
    return `${this.#name}:${lines.length}:${(lines.at(-1) ?? '').length + 1}`
  }
}
