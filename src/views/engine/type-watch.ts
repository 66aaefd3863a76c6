import { isNumber } from '../../model/exact-number.ts'
import { type Path, valueAt } from '../../model/json.ts'
import type { Problem } from '../../model/problem.ts'
import type { Version } from '../stored/node-row.ts'
import type { View, ViewNode } from '../view.ts'

/** After this many records of the other type, a field is taken to have changed its type. */
const LEANING_MAX = 4

interface Watched {
  readonly node: ViewNode
  readonly path: Path
}

/** Notices joins that keep comparing numbers with text, which never match. */
export class TypeWatch {
  /** The two ends of each comparison, one after the other. */
  readonly #fields: readonly Watched[]
  /** For each field: above 0 if it has lately held numbers, below 0 if text. */
  readonly #leanings: number[]

  constructor(view: View, leanings: number[]) {
    this.#fields = view.edges.flatMap(({ parent, child, plan }) =>
      plan.comparisons.flatMap(({ local, foreign }) => [
        { node: parent, path: local },
        { node: child, path: foreign },
      ]),
    )
    this.#leanings = leanings
  }

  notice(node: ViewNode, versions: readonly Version[]): void {
    for (const [index, { node: owner, path }] of this.#fields.entries()) {
      if (owner !== node) continue
      let leaning = this.#leanings[index] ?? 0
      for (const { record } of versions) {
        const value = valueAt(record, path)
        if (typeof value === 'string') leaning = Math.max(leaning - 1, -LEANING_MAX)
        else if (isNumber(value)) leaning = Math.min(leaning + 1, LEANING_MAX)
      }
      this.#leanings[index] = leaning
    }
  }

  warnings(): Problem[] {
    const warnings: Problem[] = []
    for (let index = 0; index < this.#fields.length; index += 2) {
      const [local, foreign] = [this.#leanings[index] ?? 0, this.#leanings[index + 1] ?? 0]
      if (local * foreign >= 0) continue
      const ends = this.#fields.slice(index, index + 2)
      const [numbers, texts] = (local > 0 ? ends : ends.reverse()) as [Watched, Watched]
      warnings.push({
        code: 'type-mismatch',
        cause: `a join compares ${nameOf(numbers)}, which holds numbers, with ${nameOf(texts)}, which holds text (strings); they never match.`,
        fix: 'Give both the same type under "fields" of their streams, and send the records again. If a key changes its type, delete the records under the old keys.',
      })
    }
    return warnings
  }
}

function nameOf({ node, path }: Watched): string {
  return [node.stream.name, ...path].join('.')
}
