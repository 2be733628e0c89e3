"""Coverage reports, as edges from each test to the functions that it ran."""
