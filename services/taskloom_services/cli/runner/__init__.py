"""What `taskloom work` runs on: claiming tasks, running a command for each, and reporting."""
