"""Building, caching and opening concept indexes."""
