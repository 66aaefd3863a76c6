/** Of the replay queue's entries. */
export const GROUPS = [
  'Connectivity',
  'Data type',
  'Data validation',
  'Schema',
  'Unknown error',
  'Discard only',
] as const
export type Group = (typeof GROUPS)[number]
