"""The OAuth authorization server of `kg serve`. The operator gives consent."""
