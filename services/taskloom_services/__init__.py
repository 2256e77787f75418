"""The Taskloom server: its services, and the command line that runs and drives them."""
