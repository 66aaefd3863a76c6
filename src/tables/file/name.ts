export const TABLES_FILE = 'tables.db'
