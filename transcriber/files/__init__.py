"""Finding recordings, naming their transcripts, and writing them safely."""
