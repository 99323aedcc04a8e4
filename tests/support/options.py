"""The option values that tests iterate over."""

PRESETS = ("fast", "default", "strong")
PARTITION_OBJECTIVES = ("cut", "volume")
THREAD_COUNTS = (1, 2, 7)
