"""From a contract's documents to operations that can be found and called."""
