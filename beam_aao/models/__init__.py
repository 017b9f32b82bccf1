"""The narrative model: its network, its two runtimes and its directory format."""
