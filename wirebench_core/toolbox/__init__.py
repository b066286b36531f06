"""What two protocols would otherwise each write. Every module here is public to plugins."""
