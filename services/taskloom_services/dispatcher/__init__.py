"""The dispatcher: gives assigned tasks real agent sessions."""
