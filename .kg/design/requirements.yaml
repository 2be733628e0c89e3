- id: REQ-fresh
  title: Answers are fresh
  intent: An answer reflects the files on disk when it was asked.
  priority: critical
  implemented_by: [repo, workspace]
  acceptance: [AC-mcp, AC-same-stamp]

- id: REQ-incremental
  title: Incremental equals clean
  intent: The graph never depends on the order of edits.
  priority: critical
  implemented_by: [ingest]
  acceptance: [AC-edits]

- id: REQ-no-invention
  title: No invented facts
  intent: A call edge needs a binding, and what is not known is said to be so.
  priority: high
  implemented_by: [languages, ingest]
  acceptance: [AC-markers, AC-no-callers]

- id: REQ-safe
  title: Reading is safe
  intent: Indexing and asking write nothing in the repository and run none of its code.
  priority: critical
  risk: {security: critical}
  implemented_by: [repo]
  acceptance: [AC-no-writes, AC-no-programs]

- id: REQ-whole
  title: Revisions are whole
  intent: Readers never see half a revision, whatever happens to a writer.
  priority: high
  risk: {reliability: high}
  implemented_by: [store]
  acceptance: [AC-processes, AC-kill]

- id: REQ-bounded
  title: Replies are bounded
  intent: A reply fits its limit, and says how to get the rest.
  priority: medium
  implemented_by: [answers, api]
  acceptance: [AC-tools]

- id: REQ-gate
  title: An old code base can adopt the gate
  intent: The check fails closed, and a baseline accepts only today's violations.
  priority: high
  implemented_by: [answers, actions]
  acceptance: [AC-closed, AC-baseline]

- id: REQ-proof
  title: Proof is revision-exact
  intent: A criterion is proven only by its own test, passing on this very code and design.
  priority: critical
  implemented_by: [actions, answers]
  acceptance: [AC-own-test, AC-void, AC-stale]

- id: REQ-records
  title: Records are never lost
  intent: Evidence outlives a killed writer and a rebuilt graph, and reaches a team's store.
  priority: critical
  implemented_by: [store]
  acceptance: [AC-killed-writer, AC-rebuilt, AC-pushed-proof]

- id: REQ-semantic
  title: Semantic facts are a server's own, and fresh
  intent: A language server corrects syntax only with what it really answered about the present files.
  priority: high
  implemented_by: [actions, ingest]
  acceptance: [AC-failing-server, AC-real-servers, AC-far-edit, AC-server-approval, AC-probe]

- id: REQ-providers
  title: Imported facts and coverage name their provider, and are fresh
  intent: What another tool found counts in both stores, and only while its code is unchanged.
  priority: high
  implemented_by: [actions, ingest]
  acceptance: [AC-imported-facts, AC-coverage-selects]

- id: REQ-plans
  title: A change is ready only on evidence
  intent: Reviews are blind and have one holder, and only a person approves.
  priority: high
  implemented_by: [actions, answers]
  acceptance: [AC-blind, AC-one-holder, AC-person, AC-loop]

- id: REQ-problems
  title: One honest list of problems
  intent: A finding about changed code never passes as current, and only a person can hide one.
  priority: high
  implemented_by: [actions, answers, ingest]
  acceptance: [AC-stale-problem, AC-hidden-problem]

- id: REQ-context
  title: A task finds its code
  intent: A goal, a stack trace or a few words lead to the right files, within a budget and with no model.
  priority: high
  implemented_by: [answers]
  acceptance: [AC-context-budget, AC-context-frames, AC-search-everywhere, AC-confirmed-facts]

- id: REQ-support
  title: Answers state their support
  intent: A plain question gets only claims that the graph supports.
  priority: high
  implemented_by: [answers]
  acceptance: [AC-false-premise, AC-missing-edge]

- id: REQ-screened
  title: What a model reads is screened
  intent: Neither what .aiignore covers nor a secret reaches a model.
  priority: critical
  implemented_by: [store]
  acceptance: [AC-canaries, AC-aliases]

- id: REQ-team
  title: A team's store answers as the checkout did
  intent: What is pushed to Neo4j is seen whole, gives the same answers, and links repositories.
  priority: high
  implemented_by: [store, actions, workspace]
  acceptance: [AC-same-answers, AC-whole-push, AC-shallow-push, AC-crossing]

- id: REQ-observatory
  title: People see the architecture, and decide what agents ask
  intent: A page and a terminal view follow the repository, and only the operator decides requests in them.
  priority: high
  implemented_by: [observatory, api]
  acceptance: [AC-overlay, AC-page-follows, AC-operator-decides, AC-watch-decides]

- id: REQ-edits
  title: An edit neither clobbers nor escapes
  intent: A change set is applied whole, to the contents that were read, and only inside the work tree.
  priority: critical
  implemented_by: [actions, repo, workspace]
  acceptance: [AC-contained-edit, AC-whole-edit, AC-racing-edit]
