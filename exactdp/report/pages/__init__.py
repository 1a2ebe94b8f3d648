"""One module per kind of result: `page` lays it out as blocks, and `data` as JSON."""
