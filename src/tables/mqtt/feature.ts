import { type Report, reportUnder } from '../../model/problem.ts'
import { checkName } from '../../model/stream.ts'
import { endpointsOf } from '../../mqtt/listen/endpoints.ts'
import { checkMqtt } from '../../mqtt/settings.ts'
import { type Feature, idleDraft, type Wiring } from '../../runtime/feature.ts'
import { NO_SETTINGS, type TableSettings } from '../settings.ts'
import { stepsOf } from '../steps/settings.ts'
import { definePublisher, type Publisher, type TableLinks } from './publish/publisher.ts'
import { PUBLISHER_KIND, publisherStage } from './publish/stage.ts'
import { brokerResident } from './resident.ts'
import { type BrokerSettings, brokerSettings } from './settings.ts'

export const feature: Feature<typeof brokerSettings, undefined> = {
  settings: brokerSettings,
  draft(settings, report, sections) {
    if (!settings) return idleDraft(() => undefined)
    checkMqtt(settings, report)
    const tables = linksOf(sections.tables as Record<string, TableSettings | null>)
    const publishers = Object.entries(settings.publish).map(([name, own]) =>
      definePublisher(name, own, tables),
    )
    for (const publisher of publishers) check(publisher, reportUnder(report, 'publish', publisher.name))
    return {
      wirings: publishers.map(wiringOf),
      plan: ({ stream, folder }) => ({
        stages: publishers.map((each) =>
          publisherStage(each, stream(each.from), settings.retention, publishers),
        ),
        residents: [brokerResident(settings, folder)],
        describe: () => [...brokerLines(settings), ...publishers.flatMap(publisherLines)],
        serve: () => undefined,
      }),
    }
  },
}

function linksOf(section: Record<string, TableSettings | null>): TableLinks[] {
  return Object.entries(section).map(([name, settings]) => {
    const { topics, steps, to } = settings ?? NO_SETTINGS
    return { name, topics: [topics].flat(), steps: steps && stepsOf(steps), to }
  })
}

function check({ name, from, template }: Publisher, report: Report): void {
  checkName(name, PUBLISHER_KIND, [], report)
  checkName(from, 'view', ['from'], report)
  if (template.problem) report({ path: ['topic'], ...template.problem })
}

function wiringOf({ name, from, causes }: Publisher): Wiring {
  const path = ['publish', name]
  return {
    name,
    kind: PUBLISHER_KIND,
    path,
    reads: [{ stream: from, path: [...path, 'from'] }],
    writes: [],
    causes,
  }
}

function brokerLines(settings: BrokerSettings): string[] {
  const ports = endpointsOf(settings).map(
    ({ transport, port }) => `${transport} on ${port ? `port ${port}` : 'a free port'}`,
  )
  return [
    `the broker serves ${ports.join(', ')}`,
    `  makes up to ${settings.tablesMax} tables for topics that no table takes`,
    '',
  ]
}

function publisherLines({ name, from, template, qos, retain }: Publisher): string[] {
  return [
    `publisher ${name} sends ${from} to ${template.text}, at QoS ${qos}${retain ? ', retained' : ''}`,
    '',
  ]
}
