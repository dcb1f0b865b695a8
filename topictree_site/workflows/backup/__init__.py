"""Backups: one archive of everything that is stored, which any later release restores into either database."""
