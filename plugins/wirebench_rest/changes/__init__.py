"""What `diff-contract` asks of REST: the messages on the wire, and who sends them."""
