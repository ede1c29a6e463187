"""Bots that play whole studies over real sockets."""
