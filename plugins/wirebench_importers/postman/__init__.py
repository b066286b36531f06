"""Postman's files: collections of format 1, 2.0 and 2.1, environments and globals."""
