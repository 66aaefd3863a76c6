import { type ScalarTag, stringify } from 'yaml'
import { mapTexts } from '../../connections/environment.ts'
import { ExactNumber } from '../../model/exact-number.ts'
import type { Json, JsonObject } from '../../model/json.ts'
import { MillraceError } from '../../model/problem.ts'
import { withNames } from '../definition/variables.ts'
import type { Journeys } from '../journeys.ts'
import { timestampOf } from '../topics.ts'
import { concealed, type Known, requireKnown } from './directory.ts'

const VERSIONS_MAX = 100

const EXACT_NUMBER: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  identify: (value) => value instanceof ExactNumber,
  resolve: (text) => text,
  stringify: ({ value }) => String(value),
}

interface Asked {
  readonly name: string
  readonly version?: number | undefined
  readonly yaml?: boolean | undefined
}

interface Shown extends Pick<Known, 'name' | 'state' | 'origin' | 'version'> {
  readonly versions: { version: number; published: string }[]
  readonly definition: JsonObject
  readonly yaml?: string
}

export async function show(journeys: Journeys, { name, version: asked, yaml }: Asked): Promise<Shown> {
  const { state, origin, version: latest, definition: current } = await requireKnown(journeys, name)
  const roster = await journeys.roster()
  const [stored] =
    asked === undefined
      ? [{ definition: current, unexpanded: undefined }]
      : await roster.storedVersions(name, [asked])
  if (!stored) {
    const fix =
      latest > 0 ? `Its latest is ${latest}.` : 'It has none until it has been published and parsed.'
    const cause = `the journey "${name}" has no version ${asked}.`
    throw new MillraceError('not-found', { code: 'unknown-version', cause, fix })
  }
  const count = Math.min(latest, VERSIONS_MAX)
  const numbers = Array.from({ length: count }, (_, index) => latest - count + 1 + index)
  const versions = (await roster.storedVersions(name, numbers)).flatMap((each, index) =>
    each ? { version: numbers[index] as number, published: timestampOf(each.publishedMs) } : [],
  )
  const hide = (text: string): string => (origin === 'file' ? concealed(journeys, text) : text)
  const named = withNames({ settings: stored.definition, unexpanded: stored.unexpanded })
  const definition = mapTexts(named as Json, hide) as JsonObject
  const shown = { name, state, origin, version: asked ?? latest, versions, definition }
  return yaml ? { ...shown, yaml: yamlOf(definition) } : shown
}

export function yamlOf(value: Json): string {
  return stringify(value, { customTags: [EXACT_NUMBER], lineWidth: 0 })
}
