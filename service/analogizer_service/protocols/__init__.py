"""Other model servers' protocols, each a translation onto the one predict path."""
