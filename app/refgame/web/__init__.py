"""Participant and experimenter pages, and the game's sockets."""
