"""Moving tasks in from other tools' files, and out again."""
