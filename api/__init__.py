"""The HTTP interface: decode, authorise, one command or query, encode."""
