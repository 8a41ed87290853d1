"""The parts of speed.py: what is measured, how it is measured, and the page that reports it."""
