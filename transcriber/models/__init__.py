"""The catalogue of models, their cache, and the devices that run them."""
