"""Drives real agent hosts against a scripted model, in a network namespace that has only loopback."""
