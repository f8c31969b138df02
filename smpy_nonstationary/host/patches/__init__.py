"""All our patches of the host: repairs of its crashes, and corrections for the games we play."""
