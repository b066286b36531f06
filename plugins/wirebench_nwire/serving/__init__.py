"""The server's side of the surface, which apps and mocks share."""
