"""Fits: the queue, the trainer that takes them, and the processes that run them."""
