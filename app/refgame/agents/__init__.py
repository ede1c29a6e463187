"""Scripted bots and GRU agents."""
