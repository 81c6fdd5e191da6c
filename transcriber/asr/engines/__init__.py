"""The speech recognition engines."""
