// Cuts JSON text apart without parsing it, so that records pass through as they were written.
// Every function expects valid JSON. On anything else it ends, with a meaningless result.

const QUOTE = 0x22
const COMMA = 0x2c
const BACKSLASH = 0x5c
const OPEN_BRACE = 0x7b
const CLOSE_BRACE = 0x7d
const OPEN_BRACKET = 0x5b
const CLOSE_BRACKET = 0x5d
const SPACE = 0x20

/** The index just past the string whose opening quote is at `start`. */
export function stringEnd(text: string, start: number): number {
  for (let at = start + 1; at < text.length; at++) {
    const code = text.charCodeAt(at)
    if (code === QUOTE) return at + 1
    if (code === BACKSLASH) at++
  }
  return text.length
}

/** The index of the comma or closing bracket that follows the value at `start`. */
function valueEnd(text: string, start: number): number {
  let depth = 0
  for (let at = start; at < text.length; at++) {
    const code = text.charCodeAt(at)
    if (code === QUOTE) at = stringEnd(text, at) - 1
    else if (code === OPEN_BRACE || code === OPEN_BRACKET) depth++
    else if (code === CLOSE_BRACE || code === CLOSE_BRACKET) {
      if (depth-- === 0) return at
    } else if (code === COMMA && depth === 0) return at
  }
  return text.length
}

/** Calls `visit` with the name and the value's text of each field of an object, repeated names included. */
export function eachField(objectText: string, visit: (name: string, valueText: string) => void): void {
  let start = objectText.indexOf('"')
  while (start !== -1) {
    const nameEnd = stringEnd(objectText, start)
    const valueStart = objectText.indexOf(':', nameEnd) + 1
    if (valueStart === 0) return
    const end = valueEnd(objectText, valueStart)
    const name = objectText.slice(start + 1, nameEnd - 1)
    visit(name.includes('\\') ? JSON.parse(`"${name}"`) : name, objectText.slice(valueStart, end).trim())
    start = objectText.indexOf('"', end)
  }
}

/** The text of each field's value, by name. Of repeated names the last counts. */
export function fieldTexts(objectText: string): Map<string, string> {
  const fields = new Map<string, string>()
  eachField(objectText, (name, text) => fields.set(name, text))
  return fields
}

/** The text of each item of an array, or of the first so many. */
export function itemTexts(arrayText: string, itemsMax = Number.POSITIVE_INFINITY): string[] {
  const items: string[] = []
  for (let start = arrayText.indexOf('[') + 1; start < arrayText.length && items.length < itemsMax; ) {
    const end = valueEnd(arrayText, start)
    const item = arrayText.slice(start, end).trim()
    if (item !== '') items.push(item)
    start = end + 1
  }
  return items
}

/** The text of one field's value. Of repeated names the last counts, as in `JSON.parse`. */
export function fieldText(objectText: string, wanted: string): string | undefined {
  let found: string | undefined
  eachField(objectText, (name, valueText) => {
    if (name === wanted) found = valueText
  })
  return found
}

/** The text of the value at a path. A number selects an item of an array, or else the field of that name. */
export function textAt(text: string, path: readonly (string | number)[]): string | undefined {
  let found: string | undefined = text
  for (const step of path) {
    if (found?.startsWith('{')) found = fieldText(found, String(step))
    else found = found?.startsWith('[') && typeof step === 'number' ? itemTexts(found)[step] : undefined
  }
  return found
}

/** The object with some fields left out, and the others spelt as they were. */
export function withoutFields(objectText: string, unwanted: readonly string[]): string {
  const kept: string[] = []
  eachField(objectText, (name, valueText) => {
    if (!unwanted.includes(name)) kept.push(`${JSON.stringify(name)}:${valueText}`)
  })
  return `{${kept.join(',')}}`
}

/** The same JSON with no white space between its tokens, and so on one line. */
export function compact(text: string): string {
  let result = ''
  let copied = 0
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at)
    if (code === QUOTE) at = stringEnd(text, at) - 1
    else if (code <= SPACE) {
      result += text.slice(copied, at)
      copied = at + 1
    }
  }
  return copied === 0 ? text : result + text.slice(copied)
}

/** Deeper JSON may overflow the stack when it is written again. The highest `limits.nesting` fits, in any envelope. */
export const NESTING_MAX = 1024

/** How many objects and arrays lie around the most deeply nested value. */
export function nestingOf(text: string): number {
  let depth = 0
  let deepest = 0
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at)
    if (code === QUOTE) at = stringEnd(text, at) - 1
    else if (code === OPEN_BRACE || code === OPEN_BRACKET) deepest = Math.max(deepest, ++depth)
    else if (code === CLOSE_BRACE || code === CLOSE_BRACKET) depth--
  }
  return deepest
}

/** Ask before recursing. An overflow cannot always be caught: V8 aborts if it is compiling a regular expression. */
export function isTooDeep(text: string, levelsMax = NESTING_MAX): boolean {
  return text.length > levelsMax && hasMoreBrackets(text, levelsMax) && nestingOf(text) > levelsMax
}

/** Measuring the nesting costs as much as parsing, and a chunk of flat records has too few brackets to need it. */
function hasMoreBrackets(text: string, than: number): boolean {
  let count = 0
  for (const bracket of '{[')
    for (let at = text.indexOf(bracket); at !== -1; at = text.indexOf(bracket, at + 1))
      if (++count > than) return true
  return false
}
