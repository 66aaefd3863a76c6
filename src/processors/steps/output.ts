import type { Path } from '../../model/json.ts'
import type { FieldType, StreamDefinition } from '../../model/stream.ts'
import { isWithin, overlap, type Rules } from './rules.ts'

/** The input's definition, as the steps leave it. */
export function outputOf(input: StreamDefinition, rules: Rules): StreamDefinition {
  const { name, key, keyless, tombstones, derivation, deletedValue } = input
  const carried = (path: Path | undefined): Path | undefined => {
    const field = path?.join('.')
    const isLost = field === undefined || rules.hidden.some((hidden) => overlap(field, hidden.field))
    return isLost ? undefined : rules.renamed(field).split('.')
  }
  const archived = carried(input.archived)
  return {
    name,
    key: key.map((field) => rules.renamed(field)),
    keyless,
    variation: carried(input.variation),
    deleted: carried(input.deleted),
    deletedValue,
    archived,
    archivedValue: archived && input.archivedValue,
    fields: typesOf(input, rules),
    tombstones,
    // Readers take the key and the types from a lone HEAD, whose fields are no longer these.
    derivation: rules.reshapes && derivation?.heads.length === 1 ? undefined : derivation,
  }
}

function typesOf({ fields }: StreamDefinition, rules: Rules): Map<string, FieldType> {
  const types = new Map<string, FieldType>()
  for (const [field, type] of fields) {
    const hider = rules.hiderOf(field)
    const output = rules.renamed(field)
    const isGone = !rules.isPicked(field) || hider?.step === 'drop' || (hider && hider.field !== field)
    const isReplaced = output === field && [...rules.renames.values()].some((to) => isWithin(field, to))
    if (!isGone && !isReplaced) types.set(output, hider && type !== 'json' ? 'string' : type)
  }
  return types
}
