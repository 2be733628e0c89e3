- id: ADR-parts
  title: A revision is a set of parts
  decision: Rows belong to immutable per-file parts, and have no validity range.
  status: accepted
  rationale: Work trees and commits do not form a line, so any revision must be a base for any other.
  affects: [store, ingest]
