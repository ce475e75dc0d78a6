"""Heat flow through a wall: the ratio methods, the thermal network and the paper's neural network."""
