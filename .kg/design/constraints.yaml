- id: layers
  title: Imports point down
  statement: A layer uses only those below it.
  rule:
    kind: layers
    layers: [api, workspace, actions, languages, [ingest, answers], store, repo, model]

- id: no-cycles
  title: No cycles between components
  statement: Components can be understood one at a time.
  rule: {kind: no-cycles}

- id: any-store
  title: Answers know no store
  statement: An answer reads through GraphReader, so that it works on every store.
  applies_to: [answers]
  rule: {kind: forbidden, from: answers, to: [kg/store/sqlite, "package:apsw", "package:subprocess"]}

- id: pure-rules
  title: Resolving needs no parser
  statement: Only extraction, in worker processes, imports tree-sitter.
  rule:
    kind: forbidden
    from: [kg/ingest/syntax/resolve, "kg/ingest/syntax/languages/*/rules.py"]
    to: "package:tree_sitter"

- id: small-files
  title: One job a file
  statement: A file that outgrows one job is split.
  rule: {kind: max-lines, limit: 600, among: "kg/**/*.py"}
