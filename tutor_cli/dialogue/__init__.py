"""Dialogue management: activities, hints and response templates."""
