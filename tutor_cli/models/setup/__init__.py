"""Download, verification and installation of the models."""
