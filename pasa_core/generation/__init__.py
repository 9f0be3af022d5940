"""From logits to text: sampling settings, samplers and the decoding loops."""
