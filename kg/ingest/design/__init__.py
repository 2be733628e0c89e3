"""Design files: `layout` finds them, `parse` reads each alone, and `link` joins them to the code.

Only `parse` loads pydantic and ruamel.yaml, which are slow to import, so cached results need neither.
"""
