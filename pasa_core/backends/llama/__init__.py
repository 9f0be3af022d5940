"""A decoder for Llama-shaped models on x86 processors. Decoding is bound by reading weights, so each takes one byte."""
