import { type ZodObject, z } from 'zod'
import type { Engine } from '../../tables/engine.ts'
import type { Cursors } from './cursors.ts'
import type { Format } from './format.ts'
import { parsed, type Synonyms, shape } from './params.ts'
import type { Session } from './sessions.ts'

export interface ActionContext {
  readonly engine: Engine
  readonly session: Session
  readonly cursors: Cursors
  readonly format: Format
}

/** The reply's `result`. A string is its JSON. */
export type Outcome = object | string

/** Throws a `MillraceError`. */
export type Action = (params: unknown, context: ActionContext) => Outcome | Promise<Outcome>

export function action<Fields extends z.ZodRawShape>(
  fields: Fields,
  run: (
    params: z.output<ZodObject<Fields, z.core.$strict>>,
    context: ActionContext,
  ) => Outcome | Promise<Outcome>,
  synonyms?: Synonyms<keyof Fields>,
): Action {
  const schema = z.object({ params: shape(fields, synonyms) })
  return (params, context) => run(parsed(schema, { params }).params, context)
}
