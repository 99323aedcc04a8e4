"""The benchmark graphs: generators, suites, cached instances and reference objective values."""
