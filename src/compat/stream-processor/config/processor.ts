import { z } from 'zod'
import { formatBytes } from '../../../model/bytes.ts'
import { PAYLOAD_FORMS } from '../../../processors/settings.ts'
import type { Section } from '../../mia/config/section.ts'
import { NAMES } from '../names.ts'

export const SCRIPT = 'processors/javascript/index.js'

/** Mia's pages have the first. Its schema has the last two, and 0.5.4 has `mode` in place of `onError`. */
const onError = z.enum(['failFast', 'dlq', 'fastFast', 'FailFast']).optional()
const mode = z.enum(['FailFast', 'Dlq']).optional()

interface Range {
  readonly least: number
  readonly most: number
  readonly spell: (amount: number) => string
}

const TIMEOUT_MS: Range = { least: 1, most: 3_600_000, spell: (ms) => `${ms} ms` }
const HEAP_BYTES: Range = { least: 2 ** 24, most: 2 ** 30, spell: formatBytes }

/** Whether messages that fail go to the topic of `dlq`. */
export function hasDeadLetters(processor: Section): boolean {
  if (processor.find('onError')) processor.dismiss((name) => name === 'mode', '"onError" takes its place')
  const choice = processor.value('onError', onError) ?? processor.value('mode', mode)
  processor.dismiss((name) => name === 'dlq', '"onError" is not "dlq"')
  return choice === 'dlq' || choice === 'Dlq'
}

/** All but the caches. The result may be used only if no error was reported. */
export function processorSettings(processor: Section, deadLetters: boolean): object {
  processor.value('type', z.enum(['javascript']))
  processor.dismiss((name) => name === 'consoleBuffer', 'Millrace has its own limit on what a script logs')
  processor.dismiss((name) => name === 'maxStackSize', "Millrace's sandbox has a stack of a fixed size")
  const [timeoutMs, heapBytes] = [
    within(processor, 'interruptMs', TIMEOUT_MS),
    within(processor, 'maxHeapSize', HEAP_BYTES),
  ]
  const serde = processor.optionalSection('payloadSerdeStrategy')
  return {
    from: NAMES.input,
    to: NAMES.output,
    script: SCRIPT,
    timeout: timeoutMs && `${timeoutMs}ms`,
    memory: heapBytes && `${heapBytes}B`,
    ...(deadLetters ? { deadLetters: NAMES.dlq } : { onError: 'stop' }),
    mia: { payload: serde?.value('deserialize', z.enum(PAYLOAD_FORMS).optional()) },
  }
}

/** The nearest amount that the sandbox takes. */
function within(processor: Section, name: string, { least, most, spell }: Range): number | undefined {
  const asked = processor.value(name, z.int().min(0).optional())
  if (asked === undefined) return undefined
  const amount = Math.min(most, Math.max(least, asked))
  if (amount !== asked) {
    processor.reading.report({
      path: [...processor.path, name],
      code: 'adjusted',
      cause: `"${name}" is taken as ${spell(amount)}, the ${amount > asked ? 'least' : 'most'} that the sandbox allows.`,
      fix: `Give a number from ${least} to ${most}, or remove it.`,
      warning: true,
    })
  }
  return amount
}
