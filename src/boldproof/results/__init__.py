"""A results folder: its format, and how to open it."""
