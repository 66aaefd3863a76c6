import { counted } from '../runtime/operation-parts.ts'
import type { Retention } from './catalog/table.ts'
import type { Step } from './steps/step.ts'

/** Such as `30 days`. */
export function retentionText(retention: Retention): string {
  return retention === 'forever' ? 'for ever' : counted(retention.period, retention.unit)
}

export function stepText(step: Step): string {
  if (step.method === 'javascript') return `runs ${'file' in step.code ? step.code.file : step.code.package}`
  const pairs = step.map.map(({ field, path }) =>
    step.method === 'tableFieldsToJson' ? `${path} from ${field}` : `${field} from ${path}`,
  )
  return `${step.method === 'jsonToDifferentTableFields' ? `inserts into ${step.table}, with` : 'sets'} ${pairs.join(', ')}`
}
