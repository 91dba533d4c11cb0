"""An offline reading-comprehension tutor for the terminal."""
