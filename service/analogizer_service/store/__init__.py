"""Everything that is stored: the catalogue, the blobs, and what is kept in them."""
