import { z } from 'zod'
import { BYTES_PER_UNIT } from './bytes.ts'

const MS_PER_UNIT = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 }

function quantity(perUnit: Record<string, number>, error: string): z.ZodType<number, string> {
  const pattern = new RegExp(`^(\\d{1,12}(?:\\.\\d+)?) ?(${Object.keys(perUnit).join('|')})$`)
  return z
    .string({ error })
    .regex(pattern, { error })
    .transform((text) => {
      const [, amount, unit = ''] = pattern.exec(text) ?? []
      return Math.round(Number(amount) * (perUnit[unit] as number))
    })
}

/** A setting such as `30d`, read as milliseconds. */
export const duration = quantity(
  MS_PER_UNIT,
  'expected a duration with its unit, such as 500ms, 30s, 5m, 12h or 30d',
)

/** A setting such as `4.5MiB`, read as bytes. */
export const byteSize = quantity(
  BYTES_PER_UNIT,
  'expected a size with its unit, such as 512KiB, 4.5MiB or 1GiB',
)
