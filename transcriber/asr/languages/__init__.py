"""The one place that chooses languages. The choice is a recording's, shared by its channels.

Whisper names a language as it reads, and `detected` settles its guesses. Parakeet names none, so
`chooser` weighs how a clip sounds against what Parakeet makes of it. `spelling` judges a text.
"""
