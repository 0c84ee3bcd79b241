"""The native HTTP API: routes translate, and decide nothing."""
