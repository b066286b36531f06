"""`run --against`: the same requests in a second environment, and how the replies differ."""
