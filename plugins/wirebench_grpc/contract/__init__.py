"""Turns .proto files, descriptor sets and reflection into a contract."""
