"""Send an envelope over HTTP, and say what came back."""
