export const BYTES_PER_UNIT = {
  B: 1,
  kB: 1e3,
  KB: 1e3,
  MB: 1e6,
  GB: 1e9,
  KiB: 2 ** 10,
  MiB: 2 ** 20,
  GiB: 2 ** 30,
}

export function formatBytes(bytes: number): string {
  const unit = (['GiB', 'MiB', 'KiB'] as const).find((name) => bytes >= BYTES_PER_UNIT[name]) ?? 'B'
  return `${Number((bytes / BYTES_PER_UNIT[unit]).toFixed(1))} ${unit}`
}
