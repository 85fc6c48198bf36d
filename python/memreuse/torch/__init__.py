"""Documents from PyTorch programs."""

from memreuse.torch.inductor import compiled_document

__all__ = ["compiled_document"]
