import type { Limits } from '../../model/limits.ts'
import type { SandboxLimits } from '../../sandbox/contract.ts'
import type { Table } from '../catalog/table.ts'
import { noteMissing } from '../records/required.ts'
import { mappingAction } from './mappings.ts'
import { SCRIPT_LIMITS } from './runner.ts'
import { runScript } from './script-step.ts'
import { Scripts, type ScriptsParts } from './scripts.ts'
import type { Draft } from './step.ts'
import { type Traces, traceOf } from './traces.ts'
import { type Child, Lineage, Work } from './work.ts'

export interface TransformsParts extends Omit<ScriptsParts, 'limits'> {
  readonly traces: Traces
  readonly limits: Limits
  readonly scriptLimits?: SandboxLimits | undefined
}

/** A promise only where a script has to run. It never rejects. */
type Pending = Promise<void> | undefined
type Action = (work: Work) => unknown

/** Runs tables' steps. */
export class Transforms {
  readonly #parts: TransformsParts
  readonly #scripts: Scripts
  readonly #actions = new WeakMap<Table, readonly Action[]>()
  /** The latest promise of each table that has one pending, by its id. */
  readonly #tails = new Map<number, Promise<void>>()
  readonly #tableNamed = (name: string): Table | undefined => this.#parts.registry.catalog.target(name)

  constructor(parts: TransformsParts) {
    this.#parts = parts
    this.#scripts = new Scripts({ ...parts, limits: parts.scriptLimits ?? SCRIPT_LIMITS })
  }

  /**
   * Changes the draft in place. A step that fails is noted in the record, and nothing is thrown. It gives a promise only
   * if a script has to run, and a table's promises resolve in the order of the calls.
   */
  apply(table: Table, draft: Draft): Pending {
    const pending = this.#applyAll(new Work(table, draft, this.newLineage()))
    if (!pending) return undefined
    const tail = (this.#tails.get(table.id)?.then(() => pending) ?? pending).then(() => {
      if (this.#tails.get(table.id) === tail) this.#tails.delete(table.id)
    }) as Promise<void>
    this.#tails.set(table.id, tail)
    return tail
  }

  newLineage(tableNamed = this.#tableNamed): Lineage {
    return new Lineage(this.#parts.limits, tableNamed)
  }

  /** Runs the record's own steps from the current one on, and not those of its offspring. */
  run(work: Work): Pending {
    for (const actions = this.#actionsOf(work.table); work.at < actions.length; work.at++) {
      let result: unknown
      work.attempt(() => (result = actions[work.at]?.(work)))
      if (result instanceof Promise) {
        return result.then(() => {
          work.at++
          return this.run(work)
        })
      }
    }
    work.finish()
    return undefined
  }

  /** Throws a `MillraceError` if one of the table's scripts cannot run at all. */
  async load({ steps }: Table): Promise<void> {
    for (const step of steps)
      if (step.method === 'javascript') await this.#scripts.runnerFor(step.code).load()
  }

  close(): Promise<void> {
    return this.#scripts.close()
  }

  #applyAll(work: Work): Pending {
    return this.run(work)?.then(() => this.#descend(work)) ?? this.#descend(work)
  }

  #descend(work: Work): Pending {
    const { draft, table, children, lineage } = work
    draft.onStored = (id, offspringIds) => this.#parts.traces.put(table, id, traceOf(work, offspringIds))
    if (children.length === 0) return undefined
    draft.offspring = children.map((child) => child.draft)
    const pending = children.flatMap((child) => this.#applyTo(child, lineage) ?? [])
    return pending.length > 0 ? Promise.all(pending).then(() => {}) : undefined
  }

  #applyTo({ table, draft }: Child, lineage: Lineage): Pending {
    const pending = table.steps.length > 0 ? this.#applyAll(new Work(table, draft, lineage)) : undefined
    if (pending) return pending.then(() => noteMissing(table, draft.row))
    noteMissing(table, draft.row)
    return undefined
  }

  #actionsOf(table: Table): readonly Action[] {
    let actions = this.#actions.get(table)
    if (!actions) {
      actions = table.steps.map((step, at) =>
        step.method === 'javascript'
          ? (work) => runScript(work, this.#scripts.runnerFor(step.code))
          : mappingAction(table, at),
      )
      this.#actions.set(table, actions)
    }
    return actions
  }
}
