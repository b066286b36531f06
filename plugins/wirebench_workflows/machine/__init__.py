"""The driver's file, and the code that follows it. Nothing here sends or learns."""
