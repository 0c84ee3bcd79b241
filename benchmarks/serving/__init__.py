"""What the HTTP benchmarks share: the servers, the load on them, and the cases."""
