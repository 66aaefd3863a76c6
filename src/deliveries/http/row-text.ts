import { compact } from '../../model/json-text.ts'
import type { Row, Shape } from '../destination.ts'

const labelsByShape = new WeakMap<Shape, readonly string[]>()

/** A row's first columns, or all, as a JSON object on one line. Values are not parsed, so numbers stay exact. */
export function rowText({ shape, values }: Row, columnCount = values.length): string {
  let labels = labelsByShape.get(shape)
  if (!labels) {
    labels = shape.columns.map((name, index) => `${index > 0 ? ',' : ''}${JSON.stringify(name)}:`)
    labelsByShape.set(shape, labels)
  }
  let fields = ''
  for (let index = 0; index < columnCount; index++) fields += `${labels[index]}${values[index]}`
  return `{${/[\n\r]/.test(fields) ? compact(fields) : fields}}`
}
