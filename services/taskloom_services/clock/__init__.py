"""Sends the commands that time causes."""
