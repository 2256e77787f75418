"""Sends the commands that follow from closings, revivals and changed edges."""
