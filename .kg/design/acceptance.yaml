- id: AC-mcp
  title: MCP
  statement: A call right after a write sees it.
  verification:
    - kind: test
      path: tests/test_mcp.py
      symbol: test_a_call_right_after_a_write_sees_it

- id: AC-same-stamp
  title: Same stamp
  statement: A write that keeps a file's size and time is seen.
  verification:
    - kind: test
      path: tests/test_work_tree.py
      symbol: test_writes_of_the_same_size_and_time_are_each_seen

- id: AC-edits
  title: Edits
  statement: Random edits give the graph of a clean build.
  verification:
    - kind: test
      path: tests/test_incremental.py
      symbol: test_random_edits_deletes_renames_and_reverts

- id: AC-markers
  title: Markers
  statement: Each language's fixtures give exactly their marked edges.
  verification:
    - kind: test
      path: tests/test_languages.py
      symbol: test_markers

- id: AC-no-callers
  title: No callers
  statement: An answer with no callers says what could hide some.
  verification:
    - kind: test
      path: tests/test_answers.py
      symbol: test_no_callers_comes_with_what_could_hide_some

- id: AC-no-writes
  title: No writes
  statement: No file of the repository changes.
  verification:
    - kind: test
      path: tests/test_safety.py
      symbol: test_nothing_in_the_repository_is_written

- id: AC-no-programs
  title: No programs
  statement: No program that the repository configures runs.
  verification:
    - kind: test
      path: tests/test_safety.py
      symbol: test_nothing_that_the_repository_configures_is_run

- id: AC-processes
  title: Processes
  statement: Four readers beside two indexers see no torn read.
  verification:
    - kind: test
      path: tests/test_processes.py
      symbol: test_four_readers_and_two_indexers

- id: AC-kill
  title: Kill
  statement: A killed indexer leaves the last revision whole.
  verification:
    - kind: test
      path: tests/test_processes.py
      symbol: test_a_killed_indexer_leaves_the_last_revision_whole

- id: AC-tools
  title: Tools
  statement: Every MCP tool bounds its reply.
  verification:
    - kind: test
      path: tests/test_mcp.py
      symbol: test_every_tool_bounds_its_reply_and_says_how_to_go_on

- id: AC-closed
  title: Closed
  statement: The check fails on each kind of fault.
  verification:
    - kind: test
      path: tests/test_gate.py
      symbol: test_the_gate_fails_closed

- id: AC-baseline
  title: Baseline
  statement: A baseline accepts old violations and no new one.
  verification:
    - kind: test
      path: tests/test_gate.py
      symbol: test_a_baseline_accepts_todays_violations_and_no_more

- id: AC-own-test
  title: Own test
  statement: A test that is skipped, or never collected, proves nothing.
  verification:
    - kind: test
      path: tests/test_verify_runners.py
      symbol: test_pytest

- id: AC-void
  title: Void run
  statement: A run during which files change proves nothing.
  verification:
    - kind: test
      path: tests/test_verify.py
      symbol: test_a_run_during_which_files_change_proves_nothing

- id: AC-stale
  title: Stale
  statement: An edit makes evidence stale, and its revert makes it current.
  verification:
    - kind: test
      path: tests/test_evidence.py
      symbol: test_an_edit_makes_evidence_stale_and_its_revert_makes_it_current

- id: AC-killed-writer
  title: Killed writer
  statement: A killed writer loses nothing that it stored.
  verification:
    - kind: test
      path: tests/test_records.py
      symbol: test_writers_that_are_killed_lose_nothing_that_they_stored

- id: AC-rebuilt
  title: Rebuilt graph
  statement: A rebuilt graph has the same evidence.
  verification:
    - kind: test
      path: tests/test_records.py
      symbol: test_evidence_outlives_the_graph

- id: AC-pushed-proof
  title: Pushed proof
  statement: A team's store gives the evidence and problems of the checkout that was pushed.
  verification:
    - kind: test
      path: tests/test_team_proof.py
      symbol: test_proof_follows_each_push_even_of_the_same_files

- id: AC-failing-server
  title: Failing server
  statement: A server that hangs, crashes or says nothing changes no edge.
  verification:
    - kind: test
      path: tests/test_language_servers.py
      symbol: test_a_failing_server_changes_nothing_and_is_named

- id: AC-real-servers
  title: Real servers
  statement: Pyright, TypeScript and gopls settle a call, and settle it again after an edit elsewhere.
  verification:
    - kind: test
      path: tests/test_real_servers.py
      symbol: test_a_real_server

- id: AC-far-edit
  title: Far edit
  statement: A call whose type came through several files leaves when the farthest changes.
  verification:
    - kind: test
      path: tests/test_real_servers.py
      symbol: test_a_type_that_comes_through_several_files_is_never_stale

- id: AC-server-approval
  title: Server approval
  statement: A server starts in the repository only while a person approves it.
  verification:
    - kind: test
      path: tests/test_language_servers.py
      symbol: test_a_server_starts_only_while_it_is_approved

- id: AC-probe
  title: Probe
  statement: A probe runs nothing of the repository.
  verification:
    - kind: test
      path: tests/test_language_servers.py
      symbol: test_a_probe_runs_nothing_of_the_repository_and_installs_nothing

- id: AC-imported-facts
  title: Imported facts
  statement: Imported facts show their provider and precision until their file changes.
  verification:
    - kind: test
      path: tests/test_providers.py
      symbol: test_json_facts_show_their_provenance_until_their_file_changes

- id: AC-coverage-selects
  title: Coverage selects
  statement: Fresh coverage narrows the selection of tests, and the reply says so.
  verification:
    - kind: test
      path: tests/test_coverage.py
      symbol: test_selection_narrows_finds_computed_calls_and_says_so

- id: AC-blind
  title: Blind reviews
  statement: No query shows a review until the last one is in.
  verification:
    - kind: test
      path: tests/test_plans.py
      symbol: test_a_submission_shows_nowhere_until_the_last_is_in

- id: AC-one-holder
  title: One holder
  statement: Of eight processes that claim one job, one gets it.
  verification:
    - kind: test
      path: tests/test_plans.py
      symbol: test_eight_processes_race_for_one_job

- id: AC-person
  title: Only a person approves
  statement: No tool call can approve a plan.
  verification:
    - kind: test
      path: tests/test_plans.py
      symbol: test_no_tool_call_approves

- id: AC-loop
  title: The proof loop
  statement: A requirement that a change broke is proven again through a reconciliation.
  verification:
    - kind: test
      path: tests/test_proof_loop.py
      symbol: test_the_page_is_what_happens

- id: AC-stale-problem
  title: Problems go stale
  statement: An edit makes its file's problems stale, and they keep their ids when lines move.
  verification:
    - kind: test
      path: tests/test_problems.py
      symbol: test_a_linters_findings_go_stale_keep_their_ids_and_come_back

- id: AC-hidden-problem
  title: A model hides nothing
  statement: A client's dismissal or suppression is a proposal, and the problem stays open.
  verification:
    - kind: test
      path: tests/test_problems.py
      symbol: test_a_model_only_proposes_to_hide

- id: AC-context-budget
  title: Context budget
  statement: A context keeps its budget for any repository and goal.
  verification:
    - kind: test
      path: tests/test_context.py
      symbol: test_the_budget_holds_for_any_repository_and_goal

- id: AC-context-frames
  title: Stack traces
  statement: A stack trace leads to its innermost frame in the repository.
  verification:
    - kind: test
      path: tests/test_context.py
      symbol: test_a_stack_trace_leads_to_its_innermost_frame_in_the_repository

- id: AC-search-everywhere
  title: One search
  statement: One search finds every kind of thing.
  verification:
    - kind: test
      path: tests/test_search.py
      symbol: test_one_search_finds_every_kind_of_thing

- id: AC-confirmed-facts
  title: Confirmed facts
  statement: Only a fact that a person confirmed expands a query.
  verification:
    - kind: test
      path: tests/test_facts.py
      symbol: test_only_a_confirmed_fact_expands_a_query

- id: AC-false-premise
  title: False premise
  statement: A premise that the graph contradicts is corrected first.
  verification:
    - kind: test
      path: tests/test_ask.py
      symbol: test_a_false_premise_is_corrected_first

- id: AC-missing-edge
  title: Missing edge
  statement: The absence of an edge is never a no.
  verification:
    - kind: test
      path: tests/test_ask.py
      symbol: test_a_missing_edge_is_never_a_no

- id: AC-canaries
  title: Canaries
  statement: No tool, resource or prompt gives out ignored text or a secret.
  verification:
    - kind: test
      path: tests/test_screening.py
      symbol: test_no_tool_resource_or_prompt_lets_a_canary_out

- id: AC-aliases
  title: Aliases
  statement: The alias of a hidden name cannot be worked out from a guess.
  verification:
    - kind: test
      path: tests/test_screening.py
      symbol: test_an_alias_lasts_but_cannot_be_worked_out_elsewhere

- id: AC-same-answers
  title: Same answers
  statement: Each question has one answer in both stores.
  verification:
    - kind: test
      path: tests/test_conformance.py
      symbol: test_answers_are_equal

- id: AC-whole-push
  title: Racing pushes
  statement: Readers see whole revisions while pushes race.
  verification:
    - kind: test
      path: tests/test_push.py
      symbol: test_readers_see_whole_revisions_while_pushes_race

- id: AC-shallow-push
  title: Shallow clones
  statement: Pushes from shallow clones add up to the history.
  verification:
    - kind: test
      path: tests/test_push.py
      symbol: test_shallow_clones_add_up_to_the_history

- id: AC-crossing
  title: Across repositories
  statement: Impact follows a published package into its importers.
  verification:
    - kind: test
      path: tests/test_push.py
      symbol: test_impact_crosses_repositories

- id: AC-overlay
  title: Declared and actual
  statement: Dependencies are drawn as aligned, undeclared or unobserved, and open what is behind them.
  verification:
    - kind: test
      path: tests/test_observatory.py
      symbol: test_the_architecture_overlays_declared_and_actual

- id: AC-page-follows
  title: Live page
  statement: The page follows saved files, and outlives a restart of its server.
  verification:
    - kind: test
      path: tests/test_observatory.py
      symbol: test_from_an_empty_folder_to_a_design_and_over_a_restart

- id: AC-operator-decides
  title: The operator decides
  statement: The client token can approve no request or plan.
  verification:
    - kind: test
      path: tests/test_observatory_access.py
      symbol: test_only_the_operator_decides_requests_and_plans

- id: AC-watch-decides
  title: Deciding in the terminal
  statement: A key decides the selected request and no other.
  verification:
    - kind: test
      path: tests/test_watch.py
      symbol: test_y_and_n_decide_the_selected_request_and_no_other

- id: AC-contained-edit
  title: No way out
  statement: No path reads or writes outside the root, or what is shut inside it.
  verification:
    - kind: test
      path: tests/test_containment.py
      symbol: test_no_path_reads_or_writes_what_is_shut

- id: AC-whole-edit
  title: All or nothing
  statement: A write that is killed at any step leaves all of a set or none.
  verification:
    - kind: test
      path: tests/test_containment.py
      symbol: test_a_kill_at_any_step_leaves_all_or_nothing

- id: AC-racing-edit
  title: One writer wins
  statement: Of two writers of one file, the other gets a stale base.
  verification:
    - kind: test
      path: tests/test_containment.py
      symbol: test_of_two_racing_writers_one_wins
