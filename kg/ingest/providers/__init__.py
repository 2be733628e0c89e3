"""Facts that other tools wrote to a file: the JSON contract, SCIP indexes and coverage reports."""
