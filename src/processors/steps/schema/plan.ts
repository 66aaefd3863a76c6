import { resolve } from 'node:path'
import type { JsonObject } from '../../../model/json.ts'
import { MillraceError, type Report } from '../../../model/problem.ts'
import type { Rules } from '../rules.ts'
import type { Compiled } from './compile.ts'
import { type Validate, validatorOf } from './validator.ts'

export interface PlannedSchema {
  /** Those that its `$ref`s name are known once it has been inspected. */
  files(): string[]
  inspect(): Promise<void>
  open(rules: Rules): Promise<Validate>
}

/** The step `validate`. Its files are read each time that it is inspected or opened. */
export function planSchema(source: string | JsonObject, folder: string, report: Report): PlannedSchema {
  const files = new Set(typeof source === 'string' ? [resolve(folder, source)] : [])
  const compile = async (): Promise<Compiled> => {
    const compiled = (await import('./compile.ts')).compileSchema(source, folder)
    for (const file of compiled.files) files.add(file)
    return compiled
  }
  return {
    files: () => [...files],
    async inspect() {
      for (const { place, cause, ...flaw } of (await compile()).flaws)
        report({ ...flaw, cause: place ? `${place}: ${cause}` : cause })
    },
    async open(rules) {
      const { schema, flaws } = await compile()
      if (schema) return validatorOf(schema, rules)
      throw new MillraceError('project', ...flaws.filter(({ warning }) => !warning))
    },
  }
}
