"""The server's side of an OpenAPI contract, for `wirebench mock`."""
