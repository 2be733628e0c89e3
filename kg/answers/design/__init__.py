"""The code held against its design: drift, traceability and the gate."""
