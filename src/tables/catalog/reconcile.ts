import type { Editor } from './editor.ts'
import type { Declaration, Table } from './table.ts'

/** Gives the file the tables and the fields that the project and the input services need. It removes no data. */
export function reconcile(editor: Editor, declarations: readonly Declaration[]): void {
  const standard = editor.standardFields
  for (const table of editor.catalog.tables) {
    const missing = standard.filter(({ name }) => !table.field(name))
    editor.addFields(table, missing)
  }
  // A table goes to the declaration that has its name, before one that knew it by an earlier name.
  for (const { name } of declarations) {
    const [table, earlier] = [editor.catalog.find(name), editor.catalog.declared(name)]
    if (!table) continue
    if (earlier && earlier.id !== table.id) editor.amend(earlier, { declaredAs: undefined })
    editor.amend(table, { declaredAs: name })
  }
  const tables = declarations.map((declaration) => adopt(editor, declaration))
  for (const table of tables) if (table.declaration?.steps) editor.provideForSteps(table)
}

function adopt(editor: Editor, { name, fields, retention }: Declaration): Table {
  const table = editor.catalog.declared(name) ?? editor.createWith(name, fields, { retention: 'forever' })
  editor.amend(table, { declaredAs: name, declaredRetention: retention, isAutomatic: undefined })
  editor.declareFields(table, fields)
  return editor.catalog.byId(table.id) as Table
}
