"""A file too long to hold whole, as blocks of rows and a sample of them."""
