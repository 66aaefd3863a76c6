import { stringifyJson } from '../model/json.ts'
import { type Report, reportUnder } from '../model/problem.ts'
import type { Plan } from '../runtime/feature.ts'
import { channelTasks } from './channels/tasks.ts'
import { describeJourney } from './definition/describe.ts'
import type { Journey } from './definition/journey.ts'
import { parseDeclared } from './definition/parse.ts'
import { digestOf } from './digest.ts'
import { engineStage } from './engine/stage.ts'
import { importWork } from './imports/stage.ts'
import { Journeys } from './journeys.ts'
import { publishDeclared, publishDeferred } from './lifecycle/publish.ts'
import { controlStage, expiryTask } from './lifecycle/stage.ts'
import { Monitor } from './monitoring/monitor.ts'
import { watchdogTask } from './monitoring/watchdog.ts'
import type { Setup } from './setup.ts'
import { wiringOf } from './wiring.ts'

export function planOf(setup: Setup, report: Report): Plan<Journeys> {
  const journeys = [...setup.declared.keys()].map((name) =>
    parseDeclared(name, setup, reportUnder(report, name)),
  )
  // What the stages do is in the store. This only gives a cluster's work to the workers with the newest file.
  const fingerprint = digestOf(stringifyJson([[...setup.declared], [...setup.connections.keys()]]))
  const imports = importWork(setup)
  const services = [controlStage(setup, fingerprint), ...imports.stages, engineStage(setup, fingerprint)]
  const monitor = new Monitor()
  let deferred: Journey[] = []
  return {
    stages: services.map((stage) => monitor.watch(stage)),
    tasks: [expiryTask, watchdogTask(services), ...imports.tasks, ...channelTasks(setup)],
    keepsRecords: true,
    describe: () => journeys.flatMap(describeJourney),
    async storedStages(service) {
      return (await service.roster()).open
        .filter(({ standing: { name, origin } }) => origin === 'api' && !setup.declared.has(name))
        .map(({ journey }) => ({
          wiring: wiringOf(journey.name, journey.settings),
          lines: describeJourney(journey),
        }))
    },
    serve: (runtime) => new Journeys(setup, runtime, journeys),
    async begin(service) {
      deferred = await publishDeclared(service)
    },
    begun: (service, signal) => publishDeferred(service, deferred, signal),
  }
}
