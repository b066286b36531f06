"""WSDL 1.1: read its documents, and compile its bindings into operations."""
