"""Rule-based rewording of questions and sentences in easier English."""
