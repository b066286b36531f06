"""The client's side of the surface: the tools, and the commands of `wirebench nwire`."""
