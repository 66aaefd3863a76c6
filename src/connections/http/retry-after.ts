/** How long a Retry-After header asks to wait. It holds a number of seconds, or a date. */
export function retryAfterMs(header: string | null, nowMs: number): number | undefined {
  if (header === null) return undefined
  if (/^\d+(\.\d+)?$/.test(header)) return Number(header) * 1000
  const atMs = httpDateMs(header)
  return atMs === undefined ? undefined : atMs - nowMs
}

export function httpDateMs(header: string | null): number | undefined {
  if (header === null) return undefined
  // The asctime form ends with the year and names no zone, but is in GMT like the others.
  const atMs = Date.parse(/:\d\d \d{4}$/.test(header) ? `${header} GMT` : header)
  return Number.isNaN(atMs) ? undefined : atMs
}
