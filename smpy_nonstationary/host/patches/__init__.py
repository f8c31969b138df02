"""All that rebinds a name in the host: repairs for everyone, and corrections for our problems."""
