"""Scripts: those that only assert or capture become plain, and the others are attached."""
