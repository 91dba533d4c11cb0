"""Application services: sessions, replay, review, batch grading, reports and validation."""
