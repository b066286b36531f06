"""Reads curl commands, as bash, cmd and PowerShell quote them."""
