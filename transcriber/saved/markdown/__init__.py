"""The only parser of the Markdown."""
