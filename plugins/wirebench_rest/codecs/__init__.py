"""Between JSON values and their forms on the wire, the same for requests and responses."""
