"""Ways into and out of a model: JSON rows, matrices, grids, arrays and Gymnasium."""
