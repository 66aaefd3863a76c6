import type { Editor } from './editor.ts'
import type { Declaration, Table } from './table.ts'

/** Gives the file the tables and the fields that the project and the input services need. It removes nothing. */
export function reconcile(editor: Editor, declarations: readonly Declaration[]): void {
  const standard = editor.standardFields
  for (const table of editor.catalog.tables) {
    const missing = standard.filter(({ name }) => !table.field(name))
    editor.addFields(table, missing)
  }
  const tables = declarations.map((declaration) => adopt(editor, declaration))
  for (const table of tables) if (table.declaration?.steps) editor.provideForSteps(table)
}

function adopt(editor: Editor, { name, fields, retention }: Declaration): Table {
  const { catalog } = editor
  const earlier = catalog.declared(name)
  const table = catalog.find(name) ?? earlier ?? editor.create(name, { retention: 'forever' })
  if (earlier && earlier.id !== table.id) editor.amend(earlier, { declaredAs: undefined })
  editor.amend(table, { declaredAs: name, declaredRetention: retention, isAutomatic: undefined })
  editor.addFields(table, fields)
  return editor.catalog.byId(table.id) as Table
}
