"""What the models of text, of pictures and the judges share: finding, loading and caching.

PyTorch is imported only when something has to be computed that the cache does not hold.
"""
