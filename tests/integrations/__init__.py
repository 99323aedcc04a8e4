"""Tests of the NetworkX backend and the scikit-learn, Scanpy and matplotlib interfaces."""
