"""The limits on a Cypher query, as `docs/limits.md` states them."""

MIB = 1 << 20

QUERY_CHARACTERS = 20_000
NESTING = 32  # brackets in a query; lists and maps in a parameter or a result
PARAMETER_BYTES = MIB
RESULT_BYTES = 8 * MIB
QUERY_MEMORY_BYTES = 2048 * MIB  # beyond what the loaded graph takes
BUILD_SECONDS = 600.0
IDLE_SECONDS = 120.0
