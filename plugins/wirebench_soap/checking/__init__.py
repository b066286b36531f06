"""Check messages against the contract, and against each other."""
