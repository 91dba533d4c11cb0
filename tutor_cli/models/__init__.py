"""Installation, export and ONNX Runtime inference of the neural models."""
