"""The default diarizer."""
