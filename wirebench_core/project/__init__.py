"""The project folder: reading its files, finding things in it, and writing to it."""
