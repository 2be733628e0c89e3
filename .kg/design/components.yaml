- id: model
  name: Model
  responsibilities: [The vocabulary and the records that every layer shares]
  implementation: [{kind: glob, path: kg/model}]

- id: repo
  name: Repository access
  responsibilities: [Read work trees and commits without running or writing anything]
  depends_on: [model]
  implementation: [{kind: glob, path: kg/repo}]

- id: store
  name: Store
  responsibilities: [Keep revisions, Run Cypher on one]
  depends_on: [model, repo]
  implementation: [{kind: glob, path: kg/store}]

- id: ingest
  name: Ingestion
  responsibilities: [Build a snapshot into a revision, Extract and resolve syntax]
  depends_on: [model, repo, store]
  implementation: [{kind: glob, path: kg/ingest}]

- id: languages
  name: Languages
  responsibilities: [Read each language's syntax and module rules]
  depends_on: [ingest, model]
  implementation: [{kind: glob, path: "kg/ingest/syntax/languages/*/**"}]

- id: answers
  name: Answers
  responsibilities: [Answer questions from a GraphReader]
  depends_on: [model, store]
  implementation: [{kind: glob, path: kg/answers}]

- id: actions
  name: Actions
  responsibilities: [Run checks and keep their evidence, Write files through change sets]
  depends_on: [answers, ingest, model, repo, store]
  implementation: [{kind: glob, path: kg/actions}]

- id: workspace
  name: Workspace
  responsibilities: [Declare each question once, Sync before answering]
  depends_on: [actions, answers, ingest, model, repo, store]
  implementation: [{kind: glob, path: kg/workspace}, {kind: file, path: kg/__init__.py}]

- id: api
  name: Interfaces
  responsibilities: ["Translate for the CLI, MCP and GraphQL"]
  depends_on: [answers, model, repo, store, workspace]
  implementation: [{kind: glob, path: kg/api}, {kind: file, path: kg/__main__.py}]

- id: observatory
  name: Observatory
  responsibilities: ["Show the graph in a browser, through GraphQL alone"]
  implementation: [{kind: glob, path: kg/api/web/observatory}]

- id: tools
  name: Benchmarks and examples
  depends_on: [api, answers, ingest, model, repo, store, workspace]
  implementation: [{kind: glob, path: bench}, {kind: glob, path: examples}, {kind: glob, path: tools}]
