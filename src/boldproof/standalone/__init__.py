"""What the commands that need no workflow do."""
