import { systemClock } from '../../model/clock.ts'
import type { Project } from '../../project/project.ts'
import type { ServerSettings } from '../../project/settings.ts'
import type { ActionProtocol, ActionRoute } from '../route.ts'
import type { Api } from './api.ts'
import { refusalFields } from './errors.ts'

/** The second is where the client faircom-mcp posts. */
const PATHS = ['/api', '/api/v1/action']

export function faircomRoutes({ context, blueprint }: Project, credentials: ServerSettings): ActionRoute[] {
  const { nesting: nestingMax } = blueprint.settings.limits
  let loading: Promise<Api> | undefined
  const protocol: ActionProtocol = {
    async answer(body, address) {
      loading ??= import('./api.ts').then(
        ({ Api }) => new Api({ tables: context.tables, credentials, nestingMax, clock: systemClock }),
      )
      return (await loading).answer(body, address)
    },
    refusalFields,
  }
  return PATHS.map((path) => ({ path, summary: "Run an action of FairCom's JSON API", protocol }))
}
