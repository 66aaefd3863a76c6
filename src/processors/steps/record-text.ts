import { fieldTexts } from '../../model/json-text.ts'
import { StepFailure } from './failure.ts'

/** The JSON of an object's values, by name. Of repeated names the last counts. */
export type Fields = Map<string, string>

export function textOf(fields: Fields): string {
  let text = ''
  for (const [name, json] of fields) text += `${text && ','}${JSON.stringify(name)}:${json}`
  return `{${text}}`
}

/** Sets a value, and makes the objects on the way to it. */
export function put(fields: Fields, [name, ...rest]: readonly string[], json: string): void {
  const outer = fields.get(name as string) ?? 'null'
  if (rest.length === 0) return void fields.set(name as string, json)
  if (outer !== 'null' && !outer.startsWith('{')) {
    const cause = `"${rest.join('.')}" cannot be put into "${name}", which is not an object.`
    throw new StepFailure(`${cause} Correct the record, or choose another name.`)
  }
  const inner = fieldTexts(outer)
  put(inner, rest, json)
  fields.set(name as string, textOf(inner))
}
