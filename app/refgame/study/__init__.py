"""The study file, display generation and schedules."""
