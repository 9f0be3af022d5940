"""Marking text that already exists, by changing a few of its words."""
