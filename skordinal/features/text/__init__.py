"""Features of free text: from its spelling, or from a pretrained model."""
