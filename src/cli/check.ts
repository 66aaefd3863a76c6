import { describeBlueprint } from '../project/blueprint.ts'
import { counted } from '../runtime/operation-parts.ts'
import { type Location, loadProject } from './location.ts'
import type { Terminal } from './terminal.ts'

export async function check(location: Location, terminal: Terminal): Promise<void> {
  const loaded = await loadProject(location)
  const { blueprint, file } = loaded
  const warnings = [...loaded.warnings, ...((await loaded.inspect?.()) ?? [])]
  for (const warning of warnings) terminal.warn(warning)
  const caveat = warnings.length > 0 ? `, with ${counted(warnings.length, 'warning')}` : ''
  await terminal.print([...describeBlueprint(blueprint), `${file} is valid${caveat}.`])
}
