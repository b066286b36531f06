"""The contract_diff plugin."""
