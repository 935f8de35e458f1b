"""The project file, its migrations and undo, and loading input into it."""
