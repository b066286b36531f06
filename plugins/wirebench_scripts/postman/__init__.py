"""Runs a Postman collection as it is, by newman's rules."""
