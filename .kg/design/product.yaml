id: product:kg
name: kg
vision: Agents and people get right, fresh answers about a code base, its design and its changes.
principles:
  - A gap that users can see is better than an invented fact.
  - Each piece of logic is written once.
