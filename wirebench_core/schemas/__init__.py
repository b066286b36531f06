"""What is written once over JSON Schema for every protocol: checks, samples and tool schemas."""
