import {
  type Alias,
  Composer,
  type CST,
  type Document,
  type ErrorCode,
  isAlias,
  isMap,
  isScalar,
  Lexer,
  LineCounter,
  type ParsedNode,
  Parser,
  type Scalar,
  type YAMLMap,
  YAMLParseError,
} from 'yaml'
import { numberFrom } from '../model/exact-number.ts'
import { isObject, type Json, type JsonObject, type Path, setField } from '../model/json.ts'
import { MillraceError, type Problem } from '../model/problem.ts'
import { Spot } from './spot.ts'

const VALUES_MAX = 200_000
const DEPTH_MAX = 200

const FIXES: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'Indent with spaces.',
  BAD_INDENT: 'Line this up with its siblings, and close every { and [ above it.',
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation here and on the next line, and quote text that holds ": ".',
  MULTIPLE_DOCS: 'Remove the "---" line, and keep the whole project in one document.',
  TAG_RESOLVE_FAILED: 'Quote text that begins with "!".',
  NON_STRING_KEY: 'Use a plain name as the key.',
}
const GENERAL_FIX = 'Check the indentation and the brackets, and quote text that holds any of : # { } [ ] ,'

export interface YamlFile {
  readonly value: Json
  readonly warnings: readonly Problem[]
  /** `file:line:column` of a setting's key or value, or of the nearest one above it that the file has. */
  placeOf(path: Path, part: 'key' | 'value'): string
}

/** Reads YAML as exact JSON. Throws all its syntax errors at once. */
export function parseYaml(text: string, name: string): YamlFile {
  const lines = new LineCounter()
  const place = (offset: number): string =>
    `${name}:${lines.linePos(offset).line}:${lines.linePos(offset).col}`
  const document = documentOf(tokensOf(text, lines, place), text.length)
  const faults = [...document.errors, ...document.warnings]
  // One slip confuses the parser for the rest of its line.
  const lineNumbers = faults.map(({ pos }) => lines.linePos(pos[0]).line)
  const firsts = faults.filter((_, index) => lineNumbers[index] !== lineNumbers[index - 1])
  const syntax = firsts.slice(0, 20).map(({ pos: [offset], code, message }) => {
    if (code === 'NON_STRING_KEY' && text.startsWith('{{', offset - 1)) {
      const fix = 'Quote a template that begins with {{, as in "{{ email }}".'
      return { code: 'bad-yaml', place: place(offset - 1), cause: 'YAML reads {{ as two mappings.', fix }
    }
    if (/^.*:\u00a0|^ *\u00a0/.test(text.slice(text.lastIndexOf('\n', offset) + 1))) {
      const fix = 'The line holds a no-break space, as text from a web page may. Type a plain space there.'
      return { code: 'bad-yaml', place: place(offset), cause: `${message}.`, fix }
    }
    const bareVariable = text.startsWith('${', offset - 1)
    const fix = bareVariable
      ? `Inside { } or [ ], quote a variable: "\${NAME}".`
      : (FIXES[code] ?? GENERAL_FIX)
    return { code: 'bad-yaml', place: place(offset), cause: `${message}.`, fix }
  })
  if (syntax.length > 0) throw new MillraceError('project', ...syntax)
  return new Reader(document.contents, place)
}

/**
 * Stops at a depth that the library can take. It would recurse until the stack overflows, and catch that. But V8 aborts
 * the process if it has to compile a regular expression there.
 */
function* tokensOf(text: string, lines: LineCounter, place: (offset: number) => string): Iterable<CST.Token> {
  const parser = new Parser(lines.addNewLine)
  lines.addNewLine(0)
  for (const lexeme of new Lexer().lex(text)) {
    const { offset } = parser
    yield* parser.next(lexeme)
    // The stack also holds the document and the value being read.
    if (parser.stack.length - 2 > DEPTH_MAX) {
      const cause = `the file has more than ${DEPTH_MAX} levels.`
      const fix = 'Nest less deeply.'
      throw new MillraceError('project', { code: 'too-large', place: place(offset), cause, fix })
    }
  }
  yield* parser.end()
}

function documentOf(tokens: Iterable<CST.Token>, length: number): Document.Parsed {
  const composer = new Composer({
    schema: 'core',
    resolveKnownTags: false,
    stringKeys: true,
    // The library's check takes quadratic time, and does not say where the first key is.
    uniqueKeys: false,
  })
  const [first, second] = composer.compose(tokens, true, length)
  const document = first as Document.Parsed
  if (second) {
    const [start, end] = second.range
    document.errors.push(
      new YAMLParseError([start, end], 'MULTIPLE_DOCS', 'the file holds more than one document'),
    )
  }
  return document
}

interface Anchored {
  readonly value: Json
  readonly values: number
  readonly depth: number
}

class Reader implements YamlFile {
  readonly value: Json
  readonly warnings: Problem[] = []
  readonly #errors: Problem[] = []
  readonly #place: (offset: number) => string
  readonly #root: Spot
  readonly #anchors = new Map<string, Anchored>()
  #values = 0
  #deepest = 0

  constructor(root: ParsedNode | null, place: (offset: number) => string) {
    this.#place = place
    this.#root = new Spot(root?.range[0] ?? 0)
    this.value = this.#read(root, this.#root, 0)
    if (this.#errors.length > 0) throw new MillraceError('project', ...this.#errors.slice(0, 100))
  }

  placeOf(path: Path, part: 'key' | 'value'): string {
    return this.#place(this.#root.offsetOf(path, part))
  }

  #read(node: ParsedNode | null, spot: Spot, depth: number): Json {
    if (isScalar(node) && node.source !== '') spot.value = node.range[0]
    if (node === null) return null
    if (isAlias(node)) return this.#alias(node, depth)
    // From here on the name means this value, which cannot hold itself.
    if (node.anchor) this.#anchors.delete(node.anchor)
    const [valuesBefore, deepestBefore] = [this.#values, this.#deepest]
    this.#deepest = 0
    this.#grow(1, depth, node.range[0])
    const value = isScalar(node)
      ? this.#scalar(node)
      : isMap(node)
        ? this.#map(node, spot, depth)
        : node.items.map((item, index) => this.#read(item, spot.add(index, item.range[0]), depth + 1))
    const size = { values: this.#values - valuesBefore, depth: this.#deepest - depth }
    if (node.anchor) this.#anchors.set(node.anchor, { value, ...size })
    this.#deepest = Math.max(this.#deepest, deepestBefore)
    return value
  }

  #alias({ source, range }: Alias.Parsed, depth: number): Json {
    const anchored = this.#anchors.get(source)
    if (anchored) this.#grow(anchored.values, depth + anchored.depth, range[0])
    else {
      const fix = `Put &${source} on a value that ends above this line, or quote text that begins with "*".`
      this.#refuse('unknown-alias', range[0], `*${source} refers to no anchor.`, fix)
    }
    return anchored?.value ?? null
  }

  #map(node: YAMLMap.Parsed, spot: Spot, depth: number): JsonObject {
    const object: JsonObject = {}
    const seen = new Map<string, number>()
    for (const pair of node.items) {
      const key = pair.key as Scalar.Parsed
      const [name, offset] = [String(key.value), key.range[0]]
      const first = seen.get(name)
      if (first !== undefined) {
        const cause = `${JSON.stringify(name)} is already set at ${this.#place(first)}.`
        this.#refuse('duplicate-key', offset, cause, 'Merge the two, or remove one.')
      }
      seen.set(name, offset)
      if (key.anchor) this.#anchors.set(key.anchor, { value: name, values: 1, depth: 0 })
      const value = this.#read(pair.value, spot.add(name, offset), depth + 1)
      if (name === '<<' && key.type === 'PLAIN') this.#merge(object, value, offset)
      else setField(object, name, value)
    }
    return object
  }

  #merge(object: JsonObject, sources: Json, offset: number): void {
    for (const source of [sources].flat()) {
      if (!isObject(source))
        this.#refuse('bad-yaml', offset, '"<<" merges only mappings.', 'Write <<: *name.')
      for (const [name, value] of Object.entries(isObject(source) ? source : {})) {
        if (!Object.hasOwn(object, name)) setField(object, name, value)
      }
    }
  }

  #scalar({ value, source, range }: Scalar.Parsed): Json {
    if (typeof value !== 'number') return value as Json
    if (/^0[xo]/.test(source)) return numberFrom(BigInt(source).toString())
    if (!/\d/.test(source)) return value
    if (/^0\d+$/.test(source)) {
      const cause = `${source} is read as the number ${numberFrom(source)}.`
      const fix = `If it is text, write "${source}".`
      this.warnings.push({ code: 'leading-zero', place: this.#place(range[0]), cause, fix })
    }
    return numberFrom(source)
  }

  /** Counts an alias as all that it stands for, since whatever reads the settings will visit all of that. */
  #grow(values: number, depth: number, offset: number): void {
    this.#values += values
    this.#deepest = Math.max(this.#deepest, depth)
    if (this.#values <= VALUES_MAX && depth <= DEPTH_MAX) return
    throw new MillraceError('project', {
      code: 'too-large',
      place: this.#place(offset),
      cause: `with its aliases written out, the file has more than ${depth > DEPTH_MAX ? `${DEPTH_MAX} levels` : `${VALUES_MAX} values`}.`,
      fix: 'Use fewer aliases inside aliases, and nest less deeply.',
    })
  }

  #refuse(code: string, offset: number, cause: string, fix: string): void {
    this.#errors.push({ code, place: this.#place(offset), cause, fix })
  }
}
