"""What a project holds, and how that follows from its history."""
