import { type Json, parseJson, stringifyJson } from '../../model/json.ts'
import { stringEnd } from '../../model/json-text.ts'
import type { ValueType } from './values.ts'

/** @param delimiter What stands between items: a comma, but for `box` and a few types of extensions. */
export function arrayOf(item: ValueType, delimiter: string): ValueType {
  const itemText = (value: Json): string => {
    if (value === null) return 'NULL'
    if (Array.isArray(value) && item.field !== 'json') return arrayText(value)
    return `"${item.fromJson(stringifyJson(value)).replace(/["\\]/g, '\\$&')}"`
  }
  const arrayText = (values: Json[]): string => `{${values.map(itemText).join(delimiter)}}`
  return {
    field: 'json',
    toJson: (text) => arrayJson(text, item, delimiter),
    fromJson: (json) => arrayText(parseJson(json) as Json[]),
  }
}

function arrayJson(text: string, item: ValueType, delimiter: string): string {
  let json = ''
  // Bounds such as `[0:1]=` may come first.
  for (let at = text.indexOf('{'); at < text.length; ) {
    const first = text[at]
    let end = at + 1
    if (first === '{') json += '['
    else if (first === '}') json += ']'
    else if (first === delimiter) json += ','
    else if (first === '"') {
      end = stringEnd(text, at)
      json += item.toJson(text.slice(at + 1, end - 1).replace(/\\(.)/g, '$1'))
    } else {
      while (end < text.length && text[end] !== delimiter && text[end] !== '}') end++
      const bare = text.slice(at, end)
      json += bare === 'NULL' ? 'null' : item.toJson(bare)
    }
    at = end
  }
  return json
}
