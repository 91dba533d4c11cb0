"""Construction and quantization of the ONNX graphs."""
