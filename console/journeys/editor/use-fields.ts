import useSWR from 'swr'
import { get, route } from '../../api/client.ts'
import { useProject } from '../../api/project.tsx'
import type { Output } from '../../api/types.ts'
import { type Fields, fieldsIn } from '../model/fields.ts'
import { itemsAt, keysAt, textAt } from '../model/paths.ts'
import { useEditing } from './editing.ts'

const SAMPLE_MESSAGES = 10
const SAMPLE_MS = 60_000
const TEXT_TYPES: readonly string[] = ['string', 'timestamp', 'date']

/** The fields that these streams declare, and those that their last messages have. */
export function useStreamFields(names: readonly (string | undefined)[]): Fields {
  const streams = useProject().streams.filter(({ name }) => names.includes(name))
  const sampled = streams.filter(({ messages }) => messages > 0).map(({ name }) => name)
  const { data: seen = [] } = useSWR(['fields', ...sampled], () => sample(sampled), {
    dedupingInterval: SAMPLE_MS,
    shouldRetryOnError: false,
  })
  return new Map([
    ...streams.flatMap(({ key }) => key.map((field) => [field, false] as const)),
    ...seen,
    ...streams.flatMap(({ fields }) =>
      Object.entries(fields).map(([field, type]) => [field, TEXT_TYPES.includes(type)] as const),
    ),
  ])
}

/** The fields that a person in this journey is known to have. */
export function usePersonFields(): Fields {
  const { definition } = useEditing()
  const entries = itemsAt(definition, ['entry'])
  const named = [
    ...itemsAt(definition, ['audience', 'id']).flatMap((path) => textAt(definition, path) ?? []),
    ...entries.flatMap((entry) => keysAt(definition, [...entry, 'map'])),
  ]
  const defined = keysAt(definition, ['audience', 'fields']).map((field) => {
    const path = ['audience', 'fields', field]
    return [
      field,
      TEXT_TYPES.includes(textAt(definition, path) ?? textAt(definition, [...path, 'type']) ?? ''),
    ] as const
  })
  const streamed = useStreamFields(entries.map((entry) => textAt(definition, [...entry, 'stream'])))
  return new Map([...named.map((field) => [field, false] as const), ...streamed, ...defined])
}

/** The built-in streams are of no use to a journey. */
export function useStreamNames(): string[] {
  return useProject().streams.flatMap(({ name, builtIn }) => (builtIn ? [] : name))
}

async function sample(streams: readonly string[]): Promise<[string, boolean][]> {
  const pages = await Promise.all(
    streams.map((stream) =>
      get<Output<'tail'>>(route(['streams', stream, 'tail'], { last: SAMPLE_MESSAGES })),
    ),
  )
  return [...fieldsIn(pages.flatMap(({ messages }) => messages.map(({ payload }) => payload)))]
}
