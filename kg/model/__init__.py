"""The vocabulary and the records that every layer shares. No I/O."""
