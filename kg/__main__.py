"""The `kg` command, and `python -m kg`."""

import sys


def main() -> None:
    try:
        from kg.api import cli
    except ImportError as error:
        from kg.model.faults import explained

        sys.exit(f"kg: {explained(error)}")
    cli.main()


if __name__ == "__main__":
    main()
