import { mapTexts } from '../../connections/environment.ts'
import { isObject, type Json } from '../../model/json.ts'
import type { Call } from '../../runtime/operation.ts'
import type { Journeys } from '../journeys.ts'
import { show, yamlOf } from './showing.ts'
import { type Offered, submissionOf } from './submission.ts'

const VARIABLE = /\$\{(?:\w+\})?/g

/** A `${` is escaped, unless it is a variable of the project file's journeys, as in a copy of one. */
export async function exported(journeys: Journeys, offered: Offered, call: Call): Promise<{ yaml: string }> {
  const { name } = offered
  const definition = (await submissionOf(offered, call))?.value ?? (await show(journeys, { name })).definition
  const variables = new Set(journeys.setup.secrets.map((secret) => `\${${secret.name}}`))
  const escaped = mapTexts(definition, (text) =>
    text.replace(VARIABLE, (found) => (variables.has(found) ? found : `$${found}`)),
  )
  return { yaml: yamlOf({ journeys: { [name]: withStepsLast(escaped) } }) }
}

/** As people write it, whatever was drawn first. */
function withStepsLast(definition: Json): Json {
  if (!isObject(definition) || definition.steps === undefined) return definition
  const { steps, ...rest } = definition
  return { ...rest, steps }
}
