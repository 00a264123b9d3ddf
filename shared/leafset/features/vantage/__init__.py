"""The paper's hand-made features of a leaf's shape, texture and colour."""
