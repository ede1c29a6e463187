"""The concept-level reference game: server, agents and tools."""

__version__ = "0.1.0"
