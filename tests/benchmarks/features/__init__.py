"""Every feature, on a small and a large project."""
