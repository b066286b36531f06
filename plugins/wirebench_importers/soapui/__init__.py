"""Reads a SoapUI project: its interfaces, test cases and mocks."""
