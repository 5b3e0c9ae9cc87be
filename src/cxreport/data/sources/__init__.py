"""One reader for each layout of export. `catalog` registers them."""
