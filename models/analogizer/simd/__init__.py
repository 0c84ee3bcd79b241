"""Explicit vector arithmetic for compiled loops."""
