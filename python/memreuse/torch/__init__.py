"""Documents from PyTorch programs."""
