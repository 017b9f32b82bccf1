"""The NumPy steps before and after the network, shared by training and by both runtimes."""
