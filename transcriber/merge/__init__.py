"""Words and intervals -> turns and warnings. Pure."""
