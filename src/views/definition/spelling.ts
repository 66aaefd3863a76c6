import { conditionsOf, type Filter, isField, type Side } from '../../filter/syntax.ts'
import type { Path } from '../../model/json.ts'
import type { Report } from '../../model/problem.ts'
import type { StreamDefinition } from '../../model/stream.ts'
import { closest } from '../../model/suggest.ts'

/** `checkPaths`, for the fields that a filter compares. */
export function checkSpelling(filter: Filter, streams: Record<Side, StreamDefinition>, report: Report): void {
  for (const condition of conditionsOf(filter)) {
    const operands = condition.kind === 'compare' ? [condition.left, condition.right] : []
    for (const { root, path } of operands.filter(isField))
      if (root !== 'item') checkPaths([path], streams[root], report)
  }
}

/** Warns of a field that a captured table lacks, if it is nearly one of its columns. */
export function checkPaths(paths: readonly Path[], stream: StreamDefinition, report: Report): void {
  const { name, fields, isCaptured } = stream
  for (const field of paths.map(([first]) => String(first))) {
    const near = isCaptured && !fields.has(field) ? closest(field, fields.keys()) : undefined
    if (near === undefined) continue
    const cause = `the catalog of "${name}" has no field "${field}".`
    report({ path: [], code: 'unknown-field', warning: true, cause, fix: `Did you mean "${near}"?` })
  }
}
