"""Whisper, from a CTranslate2 model, on the quickest runtime for the device."""
