const ISO_TIME =
  /^(\d{4})-(\d\d)-(\d\d)(?:[Tt ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:[Zz]|UTC|([+-])(\d\d)(?::?([0-5]\d))?)?)?$/

/** A time in UTC on a day that every year has, as nearly all are. It needs no calendar. */
const PLAIN_TIME =
  /^\d{4}-(?:(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31|(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8]))T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?Z$/

/**
 * Rewrites an ISO 8601 date or time in UTC with a fixed number of fractional digits, so that the
 * texts compare as the instants do. A time without a zone is in UTC. Undefined if there is no such time.
 */
export function normalizeInstant(text: string, fractionDigits = 6): string | undefined {
  if (PLAIN_TIME.test(text)) return inUtc(text, text.slice(20, -1), fractionDigits)
  const match = ISO_TIME.exec(text)
  if (!match) return undefined
  const [, year, month, day, hour = '00', minute = '00', second = '00', fraction = ''] = match
  const [sign, zoneHours = '0', zoneMinutes = '0'] = match.slice(8)
  const wall = `${year}-${month}-${day}T${hour}:${minute}:${second}`
  const wallMs = Date.parse(`${wall}Z`)
  // Date.parse turns 30 February into 2 March.
  if (Number.isNaN(wallMs) || !new Date(wallMs).toISOString().startsWith(wall)) return undefined
  if (Number(zoneHours) > 23) return undefined
  const zoneMs = (sign === '-' ? -1 : 1) * (Number(zoneHours) * 60 + Number(zoneMinutes)) * 60_000
  const utc = new Date(wallMs - zoneMs).toISOString()
  if (!/^\d{4}-/.test(utc)) return undefined
  return inUtc(utc, fraction, fractionDigits)
}

function inUtc(time: string, fraction: string, fractionDigits: number): string {
  return `${time.slice(0, 19)}.${fraction.padEnd(fractionDigits, '0').slice(0, fractionDigits)}Z`
}
