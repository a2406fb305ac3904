"""Migrating, backing up, restoring and moving the database."""
