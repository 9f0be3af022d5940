"""Llama-shaped models on the CPU, run by ONNX Runtime. Decoding is bound by reading weights, so each takes one byte."""
