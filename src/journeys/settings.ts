// A journey is stored as it is written, so these schemas neither transform nor fill in defaults.

import { z } from 'zod'
import type { Json } from '../model/json.ts'
import { durationText, rateText } from '../model/units.ts'
import { emailSettings, pushSettings, smsSettings, webhookSettings } from './content/settings.ts'
import { fieldsSettings, mapSettings } from './imports/settings.ts'
import { dateDelaySettings, timeZoneSettings, windowSettings } from './time/settings.ts'

const name = z.string().min(1)
const where = z.custom<Json>((value) => value !== undefined, {
  error: 'expected a filter, such as { tier: gold }',
})
const next = name.optional().describe('The step that follows. Without it, the journey ends here.')
const on = z.record(z.string(), z.string()).describe("The event's field: the person's field.")
const lookBack = durationText
  .optional()
  .describe('Also counts events from this long before the person entered.')
const response = name.describe('Such as delivered, open, click, reply or bounce.')

function oneOrMore<Item extends z.ZodType>(item: Item): z.ZodUnion<readonly [Item, z.ZodArray<Item>]> {
  return z.union([item, z.array(item).min(1)])
}

const entrySettings = z.strictObject({
  stream: name.optional().describe('The stream or view whose records enter.'),
  since: z.literal('start').optional().describe('start: also enter the records that the stream already has.'),
  source: name.optional().describe('The code by which files and REST calls name this entry.'),
  folder: name.optional().describe('The folder whose files are imported.'),
  where: where.optional().describe('Which records enter.'),
  map: mapSettings.optional(),
})

const audienceSettings = z.strictObject({
  id: oneOrMore(name)
    .optional()
    .describe("The field that says who is the same person. Without it, the record's key."),
  duplicates: z
    .enum(['discard', 'update', 'allow'])
    .optional()
    .describe('What a second arrival does while the person is in the journey. The default is discard.'),
  reentry: z
    .union([z.enum(['never', 'always']), durationText], { error: 'expected never, always or a duration' })
    .optional()
    .describe('Whether, or how long after their end, a person may enter again. The default is never.'),
  fields: fieldsSettings.optional(),
  timeZone: name.optional().describe("The field that holds the person's time zone."),
})

const lookupSettings = z.strictObject({
  view: name.describe('The view to read.'),
  key: name.describe("The person's field that holds the document's key."),
  head: name.optional().describe('Only for a view with several HEADs.'),
})

const stepSettings = z.strictObject({
  email: emailSettings.optional(),
  sms: smsSettings.optional(),
  push: pushSettings.optional(),
  webhook: webhookSettings.optional(),
  emit: z
    .strictObject({
      stream: name.describe('The stream to write to.'),
      record: z
        .record(z.string(), name)
        .optional()
        .describe("Each field, and the person's field to take it from."),
    })
    .optional()
    .describe("Writes the person's record to a stream."),
  delay: z.union([durationText, dateDelaySettings]).optional().describe('Waits for a time, or until a date.'),
  split: z
    .array(z.strictObject({ where: where.describe('Which people take this branch.'), next }))
    .min(1)
    .optional()
    .describe('Takes the first branch that matches.'),
  engagement: z
    .strictObject({
      step: name.describe('The step that sent the message.'),
      response,
      timeout: durationText.describe('How long to wait before taking `else`.'),
    })
    .optional()
    .describe("Waits for a response to an earlier step's message."),
  wait: z
    .strictObject({
      stream: name.describe('The stream of the events.'),
      on,
      where: where.optional().describe('Which events count.'),
      timeout: durationText
        .optional()
        .describe('How long to wait before taking `else`. Without it, there is no limit.'),
      lookBack,
    })
    .optional()
    .describe('Waits for a matching event on a stream.'),
  random: z
    .array(
      z.strictObject({
        weight: z
          .number()
          .positive()
          .max(1e9)
          .describe("This branch's share, relative to the other weights."),
        next,
      }),
    )
    .min(1)
    .optional()
    .describe('Takes one branch by lot.'),
  lookup: z
    .record(z.string(), lookupSettings)
    .optional()
    .describe("Views' documents that a split reads, by name."),
  window: windowSettings.optional().describe("For this step's message, in place of the journey's."),
  next,
  else: name.optional().describe('The step that follows if no branch matches, or the time runs out.'),
})

const goalSettings = z.strictObject({
  stream: name.optional().describe('The stream whose events count as conversions.'),
  on: on.optional(),
  where: where.optional().describe('Which events count.'),
  lookBack,
  step: name.optional().describe('In place of a stream: the step whose message must get the response.'),
  response: response.optional(),
  within: durationText
    .optional()
    .describe("How long after the person's last step it still counts. The default is 7d."),
})

export const journeySettings = z.strictObject({
  description: z.string().optional().describe('A note on what the journey is for.'),
  entry: z
    .array(entrySettings)
    .optional()
    .describe('Where people come from, besides `millrace journey import`.'),
  audience: audienceSettings
    .optional()
    .describe('Who counts as one person, their fields, and whether they may enter again.'),
  timeZone: timeZoneSettings.optional(),
  window: windowSettings.optional(),
  rate: rateText.optional().describe('The most emails, SMS and pushes that the journey sends.'),
  exit: oneOrMore(z.strictObject({ where: where.describe('Which people leave.') }))
    .optional()
    .describe("Ends a person's journey once their record matches."),
  goal: oneOrMore(goalSettings).optional().describe('Counts a person as converted, and ends their journey.'),
  complete: z
    .strictObject({
      count: z.int().min(1).optional().describe('At this many conversions.'),
      at: z.string().optional().describe("At this time. Without an offset it is in the journey's time zone."),
    })
    .optional()
    .describe('Ends the journey for everybody.'),
  start: name.optional().describe('The first step. The default is the first that is listed.'),
  steps: z.record(z.string(), stepSettings).describe('The steps, by name.'),
})

export const journeysSettings = z
  .record(z.string(), journeySettings)
  .optional()
  .describe('Journeys, by name. With {}, they can be published through the API alone.')

export type JourneySettings = z.output<typeof journeySettings>
export type EntrySettings = z.output<typeof entrySettings>
export type StepSettings = z.output<typeof stepSettings>
export type GoalSettings = z.output<typeof goalSettings>
export type LookupSettings = z.output<typeof lookupSettings>
