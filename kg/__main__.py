"""`python -m kg`."""

from kg.api.cli import main

main()
