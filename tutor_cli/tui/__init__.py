"""The full-screen Textual app. Widgets never run model inference."""
