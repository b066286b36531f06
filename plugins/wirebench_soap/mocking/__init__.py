"""The server's side of a WSDL, for `wirebench mock`."""
