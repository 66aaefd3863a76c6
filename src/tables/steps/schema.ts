export const STEPS_SCHEMA = ''
