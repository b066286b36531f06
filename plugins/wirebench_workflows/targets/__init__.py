"""What a workflow talks to: the operations of the project, lines over TCP, and plugins."""
