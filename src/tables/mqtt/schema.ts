export const BROKER_SCHEMA = ''
