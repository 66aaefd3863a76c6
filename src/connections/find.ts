import type { Report } from '../model/problem.ts'
import { suggest } from '../model/suggest.ts'
import type { Connection } from './settings.ts'

/**
 * The connection that a stage's setting `connection` names, unless it is missing or at fault.
 * @param example The settings of one that would do.
 */
export function findConnection(
  name: string,
  connections: ReadonlyMap<string, Connection | undefined>,
  example: string,
  report: Report,
): Connection | undefined {
  if (connections.has(name)) return connections.get(name)
  report({
    path: ['connection'],
    code: 'unknown-connection',
    cause: `the project has no connection ${JSON.stringify(name)}.`,
    fix:
      connections.size > 0
        ? suggest(name, connections.keys())
        : `Add it, as in "connections: { ${name}: ${example} }".`,
  })
  return undefined
}
