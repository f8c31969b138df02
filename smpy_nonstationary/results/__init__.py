"""`Results`, its statistics and its file format."""
