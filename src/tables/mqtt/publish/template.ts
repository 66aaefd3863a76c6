import { escapePattern } from '../../../model/escape-pattern.ts'
import { isNumber } from '../../../model/exact-number.ts'
import { parseJson, stringifyJson } from '../../../model/json.ts'
import { fieldText } from '../../../model/json-text.ts'
import type { Problem } from '../../../model/problem.ts'
import { isTopicName, TOPIC_BYTES_MAX } from '../../../mqtt/topic.ts'

const PLACEHOLDER = /\{([^{}/]+)\}/
/** What would end a level, match others, make a system topic or be refused by clients, and the escape itself. */
const ESCAPED = /[/+#%\p{Cc}\p{Noncharacter_Code_Point}]|^\$/gu

/** The message gives the cause and the fix. */
export class Unpublishable extends Error {}

/** A topic with places for fields, such as `machines/{id}/state`. */
export class Template {
  readonly text: string
  /** Plain text and the names of fields in turn, beginning and ending with text. */
  readonly #parts: readonly string[]

  constructor(text: string) {
    this.text = text
    this.#parts = text.split(PLACEHOLDER)
  }

  get problem(): Problem | undefined {
    const sample = this.#parts.map((part, at) => (at % 2 === 0 ? part : 'x')).join('')
    const hasBadName = this.#parts.some((part, at) => at % 2 === 1 && /^[.\s]|\.\.|[.\s]$/.test(part))
    if (isTopicName(sample) && !/[{}]|^\$/.test(sample) && !hasBadName) return undefined
    return {
      code: 'bad-topic',
      cause: `${JSON.stringify(this.text.slice(0, 200))} is not a topic to publish to.`,
      fix: 'Write it as in "machines/{id}/state": with no "+" or "#", no "$" at the start, and a field in each pair of braces.',
    }
  }

  /** The narrowest filter that matches all its topics. */
  get filter(): string {
    return this.text
      .split('/')
      .map((level) => (PLACEHOLDER.test(level) ? '+' : level))
      .join('/')
  }

  /** Whether some values would give a topic that the filter matches. */
  mayMatch(filter: string): boolean {
    const levels = this.text.split('/')
    const wanted = filter.split('/')
    for (const [at, level] of wanted.entries()) {
      if (level === '#') return true
      const own = levels[at]
      if (own === undefined || (level !== '+' && !mayBe(own, level))) return false
    }
    return wanted.length === levels.length
  }

  /** Both are the text of an object. A field that the record lacks is taken from the key. Throws an `Unpublishable`. */
  fill(record: string, key: string): string {
    const topic = this.#parts.map((part, at) => (at % 2 === 0 ? part : levelOf(part, record, key))).join('')
    // An empty value can bring a `$` of the template to the front.
    if (isTopicName(topic) && !topic.startsWith('$')) return topic
    throw new Unpublishable(
      `The topic "${this.text}" would be empty, longer than ${TOPIC_BYTES_MAX} bytes or not Unicode, or begin with "$". Correct the record.`,
    )
  }
}

function mayBe(level: string, text: string): boolean {
  const plain = level.split(PLACEHOLDER).filter((_, at) => at % 2 === 0)
  return new RegExp(`^${plain.map(escapePattern).join('.*')}$`, 's').test(text)
}

function levelOf(field: string, record: string, key: string): string {
  const value = parseJson(textAt(record, field) ?? textAt(key, field) ?? 'null')
  if (typeof value === 'string') return value.replace(ESCAPED, percentEncoded)
  if (isNumber(value) || typeof value === 'boolean')
    return stringifyJson(value).replace(ESCAPED, percentEncoded)
  const fault = value === null ? 'is null or missing' : 'is an object or an array'
  throw new Unpublishable(
    `The field "${field}" ${fault}, so it gives no topic. Correct the record, or "topic".`,
  )
}

function textAt(object: string, field: string): string | undefined {
  let text: string | undefined = object
  for (const name of field.split('.')) text = text?.startsWith('{') ? fieldText(text, name) : undefined
  return text
}

function percentEncoded(character: string): string {
  return Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&')
}
