name: kg
description: A versioned knowledge graph of a code base.
ignore: [tests, guesses]
scopes:
  - {id: indexing, aliases: [ingest], roots: [kg/ingest, kg/repo]}
  - {id: storage, roots: [kg/store]}
  - {id: questions, aliases: [answers], roots: [kg/answers, kg/actions, kg/model]}
  - {id: interfaces, aliases: [api], roots: [kg/api, kg/workspace, "kg/*.py"]}
  - {id: tools, roots: [bench, examples, tools]}
conventions: {max_file_lines: 600, max_function_lines: 100}
