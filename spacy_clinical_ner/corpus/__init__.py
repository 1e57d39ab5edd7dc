"""Reading and writing a corpus of annotated notes, its checks, and the public corpora."""
