"""Finds files, settles how each is built, has workers read them, and caches what they give."""
